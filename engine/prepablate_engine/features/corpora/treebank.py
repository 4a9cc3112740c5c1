"""The labelled prepositions of CoNLL-U and STREUSLE `.conllulex` files."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from prepablate_engine.features.corpora.conllu import COLUMNS, read_conllu
from prepablate_engine.features.corpora.instance import Instance, marked_text, plain_name, senses_in
from prepablate_engine.features.corpora.sentence import Sentence, Token
from prepablate_engine.files.opening import format_suffix
from prepablate_store.errors import InputError, mention

_LEX_COLUMNS = (
    *COLUMNS,
    "SMWE",
    "LEXCAT",
    "LEXLEMMA",
    "SS",
    "SS2",
    "WMWE",
    "WCAT",
    "WLEMMA",
    "LEXTAG",
)
_EXPRESSION, _EXPRESSION_LEMMA = _LEX_COLUMNS.index("SMWE"), _LEX_COLUMNS.index("LEXLEMMA")
_SUPERSENSE_PREFIX = "p."


def read_treebank(path: Path, label: str | None) -> Iterator[Instance]:
    """`label` is a column's name or number, or else a MISC key."""
    is_lex = format_suffix(path) == ".conllulex"
    label = label or ("SS" if is_lex else None)
    if label is None:
        raise InputError(
            path, f"say where its senses are, with {mention('label')}. {_label_hint(path)}"
        )
    label_of = _label_reader(path, label)
    expressions = _lex_expressions if is_lex else _fixed_expressions
    for sentence in read_conllu(path):
        labels = {token.index: text for token in sentence.tokens if (text := label_of(token))}
        for name, words, text in expressions(path, sentence, labels):
            require_penn_tags(path, sentence)
            identifier = f"{sentence.identifier}:{words[0].index + 1}"
            shown = marked_text(sentence, words)
            yield Instance(identifier, plain_name(name), senses_in(text), shown, sentence, words)


def no_labels_cause(path: Path, label: str | None) -> str:
    return f"no preposition has a label in {label or 'SS'}. {_label_hint(path)}"


def _label_hint(path: Path) -> str:
    keys = {
        entry.partition("=")[0]
        for sentence in islice(read_conllu(path), 1000)
        for token in filter(_may_be_preposition, sentence.tokens)
        for entry in token.misc.split("|")
        if "=" in entry
    }
    found = ", ".join(sorted(keys)[:20]) or "none"
    return f"It takes a column's number or a MISC key (on these prepositions: {found})"


def _label_reader(path: Path, label: str) -> Callable[[Token], str | None]:
    if label.isdecimal():
        column = int(label) - 1
    elif label.upper() in _LEX_COLUMNS:
        column = _LEX_COLUMNS.index(label.upper())
    else:
        column = None

    def label_of(token: Token) -> str | None:
        # A MISC key may share its name with a column, as SS does.
        text = token.misc_value(label) if label in token.misc else None
        if text is None and column is not None:
            if 0 <= column < len(token.columns):
                text = token.columns[column]
            elif label.isdecimal() or format_suffix(path) == ".conllulex":
                raise InputError(path, f"there is no column {label}", token.line)
        return None if text is None or text.strip() == "_" else text.strip()

    return label_of


_Expression = tuple[str, tuple[Token, ...], str]
"""A preposition's name, tokens and label."""


def _lex_expressions(
    path: Path, sentence: Sentence, labels: dict[int, str]
) -> Iterator[_Expression]:
    """STREUSLE labels the first token of a strong multiword expression."""
    for token in sentence.tokens:
        if len(token.columns) <= _EXPRESSION_LEMMA:
            raise InputError(path, f"expected {len(_LEX_COLUMNS)} columns", token.line)

    def expression(token: Token) -> str:
        return token.columns[_EXPRESSION].partition(":")[0]

    for index, text in labels.items():
        if text.startswith(_SUPERSENSE_PREFIX):
            first = sentence.tokens[index]
            words = [first]
            if expression(first) != "_":
                words = [word for word in sentence.tokens if expression(word) == expression(first)]
            lemma = first.columns[_EXPRESSION_LEMMA]
            yield (_name(words) if lemma == "_" else lemma), tuple(words), text


def _fixed_expressions(
    path: Path, sentence: Sentence, labels: dict[int, str]
) -> Iterator[_Expression]:
    """In CoNLL-U the words of a multiword preposition hang from its first one as `fixed`."""
    label_of_first: dict[int, str] = {}
    for index, text in labels.items():
        token = sentence.tokens[index]
        first = (token.base_relation == "fixed" and sentence.head(token)) or token
        words = (first, *(w for w in sentence.children(first) if w.base_relation == "fixed"))
        if first.index in label_of_first:
            if label_of_first[first.index] != text:
                raise InputError(path, f"{_name(words)!r} has two labels", token.line)
        elif text.startswith(_SUPERSENSE_PREFIX) or any(map(_may_be_preposition, words)):
            label_of_first[first.index] = text
            yield _name(words), tuple(sorted(words, key=lambda word: word.index)), text


def _name(words: list[Token] | tuple[Token, ...]) -> str:
    return " ".join(word.form for word in words)


def _may_be_preposition(token: Token) -> bool:
    return (
        token.upos in ("ADP", "SCONJ")
        or token.xpos in ("IN", "TO", "RP", "POS", "PRP$")
        or token.base_relation in ("case", "mark", "prep")
    )


def require_penn_tags(path: Path, sentence: Sentence) -> None:
    """Without them the rules would quietly find next to nothing."""
    for token in sentence.tokens:
        if token.upos in ("NOUN", "VERB") and token.xpos in ("_", token.upos):
            cause = f"{token.form!r} has no Penn Treebank tag in XPOS, which the rules need"
            raise InputError(path, cause, token.line)
