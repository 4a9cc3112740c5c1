"""CoNLL-U and its relatives.

`.conllulex` and CoNLL-X share its first ten columns, and CoNLL-U Plus declares its own.
"""

import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from prepablate_engine.features.corpora.sentence import Scheme, Sentence, Token
from prepablate_engine.files.limits import MAX_SENTENCE_TOKENS
from prepablate_engine.files.opening import numbered_lines
from prepablate_store.errors import InputError

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_NEEDED_COLUMNS = ("ID", "FORM", "XPOS", "HEAD", "DEPREL")
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)", re.IGNORECASE)
_STANFORD_RELATIONS = frozenset({"prep", "pobj", "pcomp"})
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


def read_conllu(path: Path) -> Iterator[Sentence]:
    """Stream a file's sentences, without multiword ranges and empty nodes.

    A sentence without `# sent_id` is named after the file and its place in it, as is a
    `# newdoc` without an id. Before any `# newdoc`, `Sentence.document` is empty.
    """
    document, count = "", 0
    for count, (comments, tokens) in enumerate(_blocks(path), 1):
        _check_tree(path, tokens)
        place = f"{path.stem}-{count}"
        if "newdoc id" in comments or "newdoc" in comments:
            document = comments.get("newdoc id") or place
        is_universal = _STANFORD_RELATIONS.isdisjoint([token.relation for token in tokens])
        yield Sentence(
            tokens,
            Scheme.UNIVERSAL if is_universal else Scheme.STANFORD,
            identifier=comments.get("sent_id") or place,
            text=comments.get("text") or " ".join([token.form for token in tokens]),
            document=document,
        )
    if not count:
        raise InputError(path, "the file holds no parsed sentence")


def declared_columns(path: Path) -> tuple[str, ...]:
    """The names in `# global.columns`, if the comments that open the file have it."""
    for number, line in numbered_lines(path):
        if declaration := _DECLARATION.match(line):
            names = tuple(declaration[1].upper().split())
            if lacking := [name for name in _NEEDED_COLUMNS if name not in names]:
                raise InputError(path, f"the rules need the columns {', '.join(lacking)}", number)
            return names
        if line.strip() and not line.startswith("#"):
            break
    return ()


def _blocks(path: Path) -> Iterator[tuple[dict[str, str], list[Token]]]:
    """Each sentence's comments, by key, and its tokens."""
    names = declared_columns(path) or COLUMNS
    # A column that the file lacks is read from an extra `_` at the end of each line.
    pick = itemgetter(*(names.index(name) if name in names else -1 for name in COLUMNS))
    comments: dict[str, str] = {}
    tokens: list[Token] = []
    for number, line in numbered_lines(path):
        if not line or line.isspace():
            if tokens:
                yield comments, tokens
                comments, tokens = {}, []
        elif line[0] == "#":
            key, _, value = line[1:].partition("=")
            comments[" ".join(key.split())] = value.strip()
        else:
            columns = tuple(line.rstrip(" ").split("\t"))
            if len(columns) < len(names):
                cause = f"expected at least {len(names)} columns separated by tabs"
                raise InputError(path, f"{cause}, found {len(columns)}", number)
            if token := _token(path, number, pick((*columns, "_")), columns, len(tokens)):
                tokens.append(token)
    if tokens:
        yield comments, tokens


def _token(
    path: Path, number: int, standard: tuple[str, ...], columns: tuple[str, ...], index: int
) -> Token | None:
    """`standard` has the ten `COLUMNS`, and `columns` the line's own."""
    identifier, form, lemma, upos, xpos, _, head, relation, _, misc = standard
    if identifier != str(index + 1):
        if _RANGE_OR_EMPTY_NODE.fullmatch(identifier):
            return None
        hint = "; is the blank line between sentences missing?" if identifier == "1" else ""
        raise InputError(path, f"expected word {index + 1}, found {identifier!r}{hint}", number)
    if index == MAX_SENTENCE_TOKENS:
        raise InputError(path, f"the sentence has over {MAX_SENTENCE_TOKENS:,} words", number)
    try:
        parent = None if head == "0" else int(head) - 1
    except ValueError:
        cause = f"the head of {form!r} is {head!r}, not a number; the corpus must be parsed"
        raise InputError(path, cause, number) from None
    return Token(index, form, lemma, upos, xpos, parent, relation, misc, number, columns)


def _check_tree(path: Path, tokens: list[Token]) -> None:
    """Refuse heads outside the sentence, and cycles, so that climbing always ends."""
    first_reached_from: dict[int, int] = {}
    for token in tokens:
        climber = token
        while climber.head is not None and climber.index not in first_reached_from:
            first_reached_from[climber.index] = token.index
            if not 0 <= climber.head < len(tokens):
                cause = f"the head of {climber.form!r} is outside its sentence"
                raise InputError(path, cause, climber.line)
            climber = tokens[climber.head]
        if first_reached_from.get(climber.index) == token.index:
            raise InputError(path, f"{climber.form!r} is its own ancestor", climber.line)
