"""How good a ranker is on text that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from prepablate_engine.choice.cases import Case
from prepablate_engine.choice.linear import Floats
from prepablate_engine.choice.mistakes import with_mistakes
from prepablate_engine.choice.ranker import Ranker
from prepablate_engine.choice.sites import is_preposition
from prepablate_engine.choice.thresholds import flag_precision
from prepablate_engine.choice.training import TrainedRanker
from prepablate_engine.choice.trigrams import trigram_baseline
from prepablate_engine.features.lexicons.wordnet import WordNet
from prepablate_store.errors import SettingError


@dataclass(frozen=True)
class Assessment:
    """A ranker's figures on some cases. All but `cases` are shares, from 0 to 1."""

    cases: int
    first: float
    """How often the writer's word ranks first."""
    first_without_infinitives: float | None
    top_three: float
    confidence: float
    """The mean probability of the first suggestion. Calibrated, it equals `first`."""
    trigram: float
    """How often the trigram baseline picks the writer's word."""
    false_alarms: float
    recall: float | None
    precision: float | None


def assess_folds(trained: TrainedRanker, counts: str | None) -> Assessment:
    ranker, cases = trained.ranker, trained.cases
    picks = np.empty(len(cases), dtype=object)
    for seen, unseen in trained.folds:
        baseline = trigram_baseline([cases[place] for place in seen], counts)
        picks[unseen] = [baseline.pick(cases[place]) for place in unseen]
    recall = None
    # Plain text would have to be parsed again with its errors.
    if not any(case.site for case in cases):
        recall = _recall_of_parses(ranker, cases, trained.probabilities)
    return _assessment(ranker, cases, trained.probabilities, list(picks), recall)


def assess_unseen(
    trained: TrainedRanker, cases: Sequence[Case], counts: str | None, wordnet: WordNet
) -> Assessment:
    ranker = trained.ranker
    if not (cases := [case for case in cases if case.written in ranker.prepositions]):
        raise SettingError("evaluation", "the text has none of the model's prepositions")
    probabilities = ranker.probabilities(cases)
    if any(case.site for case in cases):
        recall = _recall_of_text(ranker, cases, wordnet)
    else:
        recall = _recall_of_parses(ranker, cases, probabilities)
    picks = list(map(trigram_baseline(trained.cases, counts).pick, cases))
    return _assessment(ranker, cases, probabilities, picks, recall)


def _assessment(
    ranker: Ranker,
    cases: Sequence[Case],
    probabilities: Floats,
    picks: Sequence[str],
    recall: float | None,
) -> Assessment:
    is_written = _is_written(ranker, cases)
    ranks = (probabilities >= probabilities[is_written][:, None]).sum(axis=1)
    others = ranks[[not case.is_infinitive for case in cases]]
    false_alarms = float(_is_doubtful(ranker, cases, probabilities)[is_written].mean())
    return Assessment(
        cases=len(cases),
        first=float(np.mean(ranks == 1)),
        first_without_infinitives=float(np.mean(others == 1)) if len(others) else None,
        top_three=float(np.mean(ranks <= 3)),
        confidence=float(probabilities.max(axis=1).mean()),
        trigram=float(np.mean(np.array(picks) == [case.written for case in cases])),
        false_alarms=false_alarms,
        recall=recall,
        precision=float(flag_precision(recall, false_alarms)) if recall else None,
    )


def _recall_of_parses(ranker: Ranker, cases: Sequence[Case], probabilities: Floats) -> float:
    """The share of all possible errors that are flagged. In a parse, none changes the features."""
    return float(_is_doubtful(ranker, cases, probabilities)[~_is_written(ranker, cases)].mean())


def _recall_of_text(ranker: Ranker, cases: Sequence[Case], wordnet: WordNet) -> float:
    """The share flagged of one error a case. One that the parser reads otherwise is missed."""
    draw = Random(0)
    wrong_words = {
        place: draw.choice([word for word in ranker.prepositions if word != case.written])
        for place, case in enumerate(cases)
    }
    wrong = with_mistakes(cases, wrong_words, wordnet)
    seen = [c for c in wrong if not c.site or is_preposition(c.site.sentence, c.site.preposition)]
    flags = _is_doubtful(ranker, seen, ranker.probabilities(seen)) & _is_written(ranker, seen)
    return float(flags.sum() / len(wrong))


def _is_written(ranker: Ranker, cases: Sequence[Case]) -> np.ndarray:
    return np.array([case.written for case in cases], dtype=str)[:, None] == ranker.prepositions


def _is_doubtful(ranker: Ranker, cases: Sequence[Case], probabilities: Floats) -> np.ndarray:
    return probabilities < np.array([ranker.thresholds[case.scheme] for case in cases])[:, None]
