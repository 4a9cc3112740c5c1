"""The labelled prepositions of CoNLL-U, CoNLL-U Plus and STREUSLE `.conllulex` files."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from prepablate_engine.features.corpora import streusle
from prepablate_engine.features.corpora.conllu import declared_columns, read_conllu
from prepablate_engine.features.corpora.instance import Instance, marked_text, plain_name, senses_in
from prepablate_engine.features.corpora.sentence import Sentence, Token
from prepablate_engine.features.corpora.tags import require_penn_tags
from prepablate_engine.files.opening import format_suffix
from prepablate_store.errors import InputError, mention

# CoNLL-U Plus has `*` for "none", beside `_` for "not given".
_NO_LABEL = ("_", "*")


def read_treebank(path: Path, label: str | None) -> Iterator[Instance]:
    """`label` is a column's name or number, or else a MISC key."""
    label = label or ("SS" if _is_conllulex(path) else None)
    if label is None:
        raise InputError(
            path, f"say where its senses are, with {mention('label')}. {_label_hint(path)}"
        )
    label_of = _label_reader(path, label)
    for sentence in read_conllu(path):
        label_at: dict[int, str] = {}
        for token in sentence.tokens:
            text = label_of(token)
            if not text or not (expression := _preposition_at(path, sentence, token, label, text)):
                continue
            name, words = expression
            # Each word of a multiword preposition may repeat its label.
            if (place := words[0].index) in label_at:
                if label_at[place] != text:
                    raise InputError(path, f"{name!r} has two labels", token.line)
                continue
            label_at[place] = text
            require_penn_tags(path, sentence)
            identifier, shown = f"{sentence.identifier}:{place + 1}", marked_text(sentence, words)
            senses = senses_in(text)
            yield Instance(identifier, plain_name(name), senses, shown, sentence, tuple(words))


def no_labels_cause(path: Path, label: str | None) -> str:
    return f"no preposition has a label in {label or 'SS'}. {_label_hint(path)}"


def _is_conllulex(path: Path) -> bool:
    return format_suffix(path) == ".conllulex"


def _label_hint(path: Path) -> str:
    keys = {
        entry.partition("=")[0]
        for sentence in islice(read_conllu(path), 1000)
        for token in filter(_may_be_preposition, sentence.tokens)
        for entry in token.misc.split("|")
        if "=" in entry
    }
    found = ", ".join(sorted(keys)[:20]) or "none"
    columns = f"name ({', '.join(names)})" if (names := declared_columns(path)) else "number"
    return f"It takes a column's {columns} or a MISC key (on these prepositions: {found})"


def _label_reader(path: Path, label: str) -> Callable[[Token], str | None]:
    names = declared_columns(path) or streusle.LEX_COLUMNS
    column = names.index(label.upper()) if label.upper() in names else None
    if label.isdecimal():
        column = int(label) - 1

    def label_of(token: Token) -> str | None:
        # A MISC key may share its name with a column, as SS does.
        text = _misc_label(path, token, label)
        if text is None and column is not None:
            if 0 <= column < len(token.columns):
                text = token.columns[column]
            elif label.isdecimal() or _is_conllulex(path):
                raise InputError(path, f"there is no column {label}", token.line)
        return None if text is None or text.strip() in _NO_LABEL else text.strip()

    return label_of


def _misc_label(path: Path, token: Token, label: str) -> str | None:
    """A key may have layers, as in `Supersense[scene]`. Without one, it holds for all of them."""
    key = label.partition("[")[0]
    if key not in token.misc:
        return None
    text = token.misc_value(label) or token.misc_value(key)
    if text or label != key:
        return text
    layers = [entry.split("=")[0] for entry in token.misc.split("|") if entry.startswith(f"{key}[")]
    # The scene role is what a `.conllulex` file has in its column SS.
    if layers and not (text := token.misc_value(f"{key}[scene]")) and _may_be_preposition(token):
        cause = f"{token.form!r} has {' and '.join(layers)}. Name one with {mention('label')}"
        raise InputError(path, cause, token.line)
    return text


def _preposition_at(
    path: Path, sentence: Sentence, token: Token, key: str, text: str
) -> streusle.Expression | None:
    """The preposition that `token` labels with `text`, or None if the label is another word's."""
    is_supersense = text.startswith(streusle.PREPOSITION_PREFIX)
    if _is_conllulex(path):
        return streusle.expression_in_columns(path, sentence, token) if is_supersense else None
    if streusle.NO_PREPOSITION.fullmatch(text):
        return None
    is_streusle = is_supersense and key.partition("[")[0] == "Supersense"
    if is_streusle and (expression := streusle.expression_in_misc(sentence, token)):
        return expression
    # The words of a multiword preposition hang from its first one as `fixed`.
    first = (token.base_relation == "fixed" and sentence.head(token)) or token
    words = [first, *(word for word in sentence.children(first) if word.base_relation == "fixed")]
    if is_streusle and len(words) == 1 and token.lemma != "_":
        return token.lemma, words
    if not is_supersense and not any(map(_may_be_preposition, words)):
        return None
    return " ".join(word.form for word in words), sorted(words, key=lambda word: word.index)


def _may_be_preposition(token: Token) -> bool:
    return (
        token.upos in ("ADP", "SCONJ")
        or token.xpos in ("IN", "TO", "RP", "POS", "PRP$")
        or token.base_relation in ("case", "mark", "prep")
    )
