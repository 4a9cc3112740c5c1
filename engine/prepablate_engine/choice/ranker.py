"""One model that ranks the common prepositions for a context."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from prepablate_engine.choice.cases import Case
from prepablate_engine.choice.glosses import gloss_queries
from prepablate_engine.choice.linear import Floats, Vocabulary, scores
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_engine.features.writer import SEPARATOR


@dataclass(frozen=True)
class LinearModel:
    vocabulary: Vocabulary
    weights: Floats


def corpus_features(case: Case) -> list[str]:
    return case.features.split(SEPARATOR)


def gloss_scores(glosses: LinearModel, cases: Sequence[Case]) -> Floats:
    answers = (
        scores(glosses.vocabulary.matrix(rows), glosses.weights) for rows in gloss_queries(cases)
    )
    return np.hstack(list(answers))


@dataclass(frozen=True)
class Ranker:
    """Two linear SVMs, whose scores a logistic regression mixes into probabilities."""

    prepositions: Sequence[str]
    corpus: LinearModel
    glosses: LinearModel
    mixing: Floats
    thresholds: Mapping[Scheme, float]
    """A preposition is doubtful if its probability is below that for its sentence's scheme."""

    def probabilities(self, cases: Sequence[Case]) -> Floats:
        """A row for each case, and a column for each of `prepositions`."""
        values = self.corpus.vocabulary.matrix(map(corpus_features, cases))
        both = np.hstack([scores(values, self.corpus.weights), gloss_scores(self.glosses, cases)])
        return softmax(scores(both, self.mixing), axis=1)
