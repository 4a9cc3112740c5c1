"""The rules go by Penn Treebank tags. With other tags they would quietly find next to nothing."""

from pathlib import Path

from prepablate_engine.features.corpora.sentence import WORD_CLASS_OF_TAG, Sentence
from prepablate_store.errors import InputError

# With those that the English Web Treebank and OntoNotes add.
_PENN_TAGS = {
    *WORD_CLASS_OF_TAG,
    *("CC", "DT", "EX", "FW", "IN", "LS", "PDT", "POS", "PRP", "PRP$", "RP", "SYM", "TO", "UH"),
    *("WDT", "WP", "WP$", "$", "ADD", "AFX", "GW", "HYPH", "NFP", "XX"),
}


def require_penn_tags(path: Path, sentence: Sentence) -> None:
    """Refuse a noun or verb with another tag, and a sentence most of whose words have one."""
    words = [token for token in sentence.tokens if token.form.isalpha()]
    # The Penn Treebank itself writes `VBG|NN` where its annotators could not decide.
    foreign = [word for word in words if word.xpos.partition("|")[0] not in _PENN_TAGS]
    for word in foreign:
        if word.upos in ("NOUN", "VERB") or len(foreign) > max(2, len(words) / 2):
            cause = (
                f"{word.form!r} has no Penn Treebank tag in XPOS, but {word.xpos!r}. The rules "
                "need tags such as NN and VBD: tag the corpus again, or give its text"
            )
            raise InputError(path, cause, word.line)
