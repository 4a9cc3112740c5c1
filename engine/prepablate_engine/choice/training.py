"""Fitting the ranker. Its calibration and thresholds come from documents that a fit did not see."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.svm import LinearSVC

from prepablate_engine.arrays import Indices
from prepablate_engine.choice.cases import Case
from prepablate_engine.choice.glosses import uses_in, word_features
from prepablate_engine.choice.linear import Floats, Vocabulary, fit_weights, scores
from prepablate_engine.choice.ranker import LinearModel, Ranker, corpus_features, gloss_scores
from prepablate_engine.choice.samples import most_frequent
from prepablate_engine.choice.thresholds import PRECISION, STRICT_PRECISION, choose_threshold
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_store.errors import SettingError, UserError

FOLDS = 5
MIN_CASES = 10
CORPUS_C, GLOSS_C = 0.015, 0.03


@dataclass(frozen=True)
class TrainedRanker:
    ranker: Ranker
    cases: list[Case]
    """The cases whose preposition the ranker has a class for."""
    folds: list[tuple[Indices, Indices]]
    """Places in `cases`: those trained on, and those held out."""
    probabilities: Floats
    """For each case, from the fits that held it out."""


def choose_prepositions(cases: Sequence[Case], named: Sequence[str]) -> list[str]:
    counts = Counter(case.written for case in cases)
    for name in named:
        if counts[name] < MIN_CASES:
            cause = f"the corpus has {counts[name]} of {name!r}, and a model needs {MIN_CASES}"
            raise SettingError("prepositions", cause)
    chosen = list(named) or [name for name in most_frequent(cases) if counts[name] >= MIN_CASES]
    if len(chosen) < 2:
        raise UserError(f"A model needs two prepositions that each occur {MIN_CASES} times.")
    return chosen


def train(
    cases: Sequence[Case], prepositions: Sequence[str], glosses: Iterable[str]
) -> TrainedRanker:
    cases = [case for case in cases if case.written in prepositions]
    documents = [case.document for case in cases]
    if len(set(documents)) < 2:
        raise UserError("The corpus is too small: its prepositions are all in one passage.")
    y, classes = np.array([prepositions.index(case.written) for case in cases]), len(prepositions)
    folds = list(GroupKFold(min(FOLDS, len(set(documents)))).split(y, y, documents))

    def fit(classifier: Any, values: Floats | csr_array) -> tuple[Floats, Floats]:
        """The weights from all cases, and each case's scores from the other folds."""
        held_out = np.empty((len(y), classes))
        for seen, unseen in folds:
            weights = fit_weights(classifier, values[seen], y[seen], classes)
            held_out[unseen] = scores(values[unseen], weights)
        return fit_weights(classifier, values, y, classes), held_out

    with warnings.catch_warnings():
        # The thresholds are measured on these very fits, however near their optimum they are.
        warnings.simplefilter("ignore", ConvergenceWarning)
        from_glosses = _gloss_model(glosses, prepositions)
        vocabulary = Vocabulary.of(map(corpus_features, cases))
        weights, held_out = fit(_svm(CORPUS_C), vocabulary.matrix(map(corpus_features, cases)))
        both = np.hstack([held_out, gloss_scores(from_glosses, cases)])
        mixing, mixed = fit(LogisticRegression(solver="newton-cholesky"), both)
    probabilities = softmax(mixed, axis=1)
    is_treebank = all(case.scheme is Scheme.UNIVERSAL for case in cases)
    precisions = {
        Scheme.UNIVERSAL: PRECISION if is_treebank else STRICT_PRECISION,
        Scheme.STANFORD: STRICT_PRECISION,
    }
    thresholds = {key: choose_threshold(probabilities, y, aim) for key, aim in precisions.items()}
    from_corpus = LinearModel(vocabulary, weights.astype(np.float32))
    ranker = Ranker(prepositions, from_corpus, from_glosses, mixing, thresholds)
    return TrainedRanker(ranker, cases, folds, probabilities)


def _gloss_model(glosses: Iterable[str], prepositions: Sequence[str]) -> LinearModel:
    uses = list(uses_in(glosses, set(prepositions)))
    vocabulary = Vocabulary.of(word_features(*words) for _, *words in uses)
    values = vocabulary.matrix(word_features(*words) for _, *words in uses)
    y = np.array([prepositions.index(preposition) for preposition, *_ in uses])
    weights = fit_weights(_svm(GLOSS_C), values, y, len(prepositions))
    return LinearModel(vocabulary, weights.astype(np.float32))


def _svm(cost: float) -> LinearSVC:
    return LinearSVC(C=cost, dual=True, tol=0.1, random_state=0)
