"""The time that is left, the cheaper ways, and what a long wait says."""

import queue
from types import SimpleNamespace

import pytest

from prepablate_engine.runner import waiting
from prepablate_engine.runner.pace import Pace
from prepablate_store.reads.studies import ChecksProgress


def test_time_left_is_weighted_by_size():
    def runs(done):
        small = SimpleNamespace(status="running", fits_done=done, fits_total=100, work=1.0)
        return [small, SimpleNamespace(status="queued", fits_done=0, fits_total=100, work=10.0)]

    pace = Pace()
    for second in range(1, 6):
        pace.note(runs(10 * second), second)
    assert pace.fits_per_second() == pytest.approx(10)
    assert pace.seconds_left(runs(50)) == pytest.approx(5 + 100)


def advice_over_a_minute(**facts):
    """At one fit a second."""
    pace, told = Pace(), []
    for second in range(1, 60):
        runs = [SimpleNamespace(status="running", fits_done=second, work=1.0, **facts)]
        pace.note(runs, second)
        told.append(pace.advice(runs))
    return [advice for advice in told if advice]


def test_past_an_hour_the_ways_that_apply_are_told_once():
    wide = {"sets": 200, "grouping": "column", "learner": "random-forest", "folds": 5}
    [advice] = advice_over_a_minute(fits_total=20_300, **wide)
    for words in "5h 38m", "loo leaves each set out once, in about 6m 41s", "--sets", "SVM", "--cv":
        assert words in advice
    assert advice_over_a_minute(fits_total=3_000, **wide) == []
    lean = {"sets": 2000, "grouping": "prefix", "learner": "svm", "folds": None}
    [advice] = advice_over_a_minute(fits_total=4_001, **lean)
    assert advice.splitlines()[1:] == ["  A higher --jobs, or --scheduler, uses more cores."]


def test_only_a_long_wait_is_announced(monkeypatch):
    told = queue.Queue()
    with waiting.announced("Reading", told.put):
        pass
    assert told.empty()
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0)
    with waiting.announced("Reading", told.put):
        assert told.get() == "Reading..."


def checks(status="queued", work=100.0):
    return ChecksProgress("s", "column", status, None, 0, 1000, 0, 1, work, None, None, "id")


def test_the_cost_of_slow_checks_is_told_once_and_before_they_start():
    def told(work):
        pace, said = Pace(), []
        for second in range(1, 9):
            run = SimpleNamespace(status="running", fits_done=second, fits_total=10, work=10.0)
            pace.note(jobs := [run, checks(work=work)], second)
            said.append(pace.advice(jobs))
        return [each for each in said if each]

    [advice] = told(work=300.0)
    assert "The checks will take about 5m 00s" in advice
    assert "--quick" in advice
    assert told(work=30.0) == []


def test_checks_that_follow_an_earlier_ranking_are_judged_by_its_fits():
    run = SimpleNamespace(status="finished", fits_done=10, fits_total=10, work=10.0, seconds=20.0)
    assert "about 3m 20s on one core" in Pace().advice([run, checks()])
