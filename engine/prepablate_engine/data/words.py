"""Free text is one column of a dataset, which encoding turns into a number for each word."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from prepablate_engine.files.names import words_of

TEXT = pl.Binary
"""A dataset holds free text as its UTF-8 bytes, so that its type tells it from a category."""

MAX_WORDS = 20_000
# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"
# Long phrases are categories all the same if they are few, or if each has many rows.
_MIN_DISTINCT = 20
_MAX_ROWS_A_PHRASE = 4
# Names are shorter than the first, or have capitals and are shorter than the second.
_SHORT, _LONG = 4, 8
_SAYS_TEXT = {"text", "review", "comment", "description", "note", "message", "tweet", "headline"}
_SAYS_NAME = {"name", "address", "author", "id", "url", "path"}


def is_free_text(cells: pl.Series) -> bool:
    """Whether these training cells are prose, and not categories, names or identifiers."""
    cells = cells.drop_nulls()
    heading = [word.removesuffix("s") for word in words_of(cells.name)]
    if cells.n_unique() < max(_MIN_DISTINCT, len(cells) / _MAX_ROWS_A_PHRASE):
        return False
    if not _SAYS_NAME.isdisjoint(heading[-1:]):
        return False
    spaced = cells.str.replace_all(f"[{_UNSPACED}]{{1,2}}", " $0")
    words, in_lower_case = (
        spaced.str.count_matches(rf"(^|\s)\P{{L}}?{initial}").to_numpy().mean()
        for initial in (r"\p{L}", r"[\p{Ll}\p{Lo}]")
    )
    if not _SAYS_TEXT.isdisjoint(heading):
        return bool(words >= 2)
    return bool(words >= (_SHORT if 2 * in_lower_case > words else _LONG))


@dataclass(frozen=True)
class WordRule:
    """Text becomes what scikit-learn's `TfidfVectorizer(min_df=2, max_features=20_000)` gives."""

    column: str
    words: list[str]
    rarities: list[float]
    """Each word's inverse document frequency."""

    @classmethod
    def fit(cls, training: pl.Series) -> Self:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectoriser = TfidfVectorizer(min_df=2, max_features=MAX_WORDS, token_pattern=_WORD)
        try:
            fitted = vectoriser.fit(_texts(training))
        except ValueError:
            # No word is in two rows. A set needs a column, and the empty word is in no text.
            return cls(training.name, [""], [1.0])
        return cls(training.name, fitted.get_feature_names_out().tolist(), fitted.idf_.tolist())

    @property
    def names(self) -> list[str]:
        return [f"{self.column}={word}" for word in self.words]

    def apply(self, cells: pl.Series) -> csr_array:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        counter = CountVectorizer(vocabulary=self.words, token_pattern=_WORD, dtype=np.float64)
        counts = csr_array(counter.transform(_texts(cells)))
        counts.data *= np.array(self.rarities)[counts.indices]
        return csr_array(normalize(counts)) if len(cells) else counts


def _texts(cells: pl.Series) -> list[str]:
    return cells.cast(pl.String).fill_null("").to_list()
