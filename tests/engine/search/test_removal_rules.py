import pytest

from prepablate_engine.search.rules import Candidate, Decision, choose


@pytest.mark.parametrize(
    ("candidates", "removed", "added"),
    [
        (
            [("a", 0.7, 0.1, 1), ("b", 0.8, 0.9, 2)],
            Decision("b", "accuracy", []),
            Decision("b", "accuracy", []),
        ),
        (
            [("a", 0.8, 0.6, 1), ("b", 0.8, 0.5, 2), ("c", 0.7, 0.1, 0)],
            Decision("b", "only_accuracy", ["a"]),
            Decision("a", "only_accuracy", ["b"]),
        ),
        (
            [("a", 0.8, 0.5, 1.000002), ("b", 0.8, 0.5, 1.0)],
            Decision("b", "mean_score", ["a"]),
            Decision("a", "mean_score", ["b"]),
        ),
        (
            [("a", 0.8, 0.5, 1.0), ("Z", 0.8, 0.5, 1.0000009)],
            Decision("Z", "name", ["a"]),
            Decision("Z", "name", ["a"]),
        ),
        (
            [("b", 0.1 + 0.2, 0.5, None), ("a", 0.3, 0.5, None)],
            Decision("a", "name", ["b"]),
            Decision("a", "name", ["b"]),
        ),
    ],
)
def test_the_first_rule_that_leaves_one_candidate_decides(candidates, removed, added):
    candidates = [Candidate(*candidate) for candidate in candidates]
    assert choose(candidates, adding=False, paper=True) == removed
    assert choose(candidates, adding=True, paper=True) == added


@pytest.mark.parametrize("scale", [1, 1e-6])
@pytest.mark.parametrize("adding", [False, True])
def test_away_from_the_papers_data_the_lower_loss_wins_a_tie_at_any_scale(scale, adding):
    candidates = [
        Candidate("a", 0.5, 0.4, 0.9 * scale, loss=1 - 0.01 * scale),
        Candidate("b", 0.5, 0.6, scale, loss=1 - 0.02 * scale),
    ]
    assert choose(candidates, adding=adding, paper=False) == Decision("b", "loss", ["a"])
