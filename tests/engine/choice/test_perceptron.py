import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.utils.estimator_checks import check_estimator

from prepablate_engine.choice import perceptron
from prepablate_engine.choice.perceptron import VotedPerceptron


def direct_votes(train, signs, test, degree, epochs, most):
    """Freund and Schapire's algorithm, a step at a time. Each perceptron is a list of mistakes."""

    def score(mistakes, x):
        return sum(signs[i] * (int(train[i] @ x) + 1) ** degree for i in mistakes)

    perceptrons, weights = [[]], [0]
    for i in list(range(len(train))) * epochs:
        if signs[i] * score(perceptrons[-1], train[i]) > 0:
            weights[-1] += 1
        elif len(perceptrons) > most:
            break
        else:
            perceptrons.append([*perceptrons[-1], i])
            weights.append(0)
    pairs = list(zip(perceptrons, weights, strict=True))
    return [sum(weight * np.sign(score(each, x)) for each, weight in pairs) for x in test]


def problem(seed, labels=2, density=0.2):
    draw = np.random.default_rng(seed)
    values = (draw.random((46, 12)) < density) * draw.integers(-2, 3, (46, 12))
    return values[:40], draw.permutation(40) % labels, values[40:]


@pytest.mark.parametrize("most", [7, 10_000])
@pytest.mark.parametrize(("degree", "density"), [(1, 0.2), (2, 0.2), (2, 0.9), (3, 0.2)])
@pytest.mark.parametrize("seed", range(2))
def test_votes_equal_those_of_a_direct_implementation(seed, degree, density, most):
    train, y, test = problem(seed, density=density)
    model = VotedPerceptron(degree, 3, most, random_state=seed).fit(csr_array(train), y)
    order = np.random.RandomState(seed).permutation(len(y))
    expected = direct_votes(train[order], 2 * y[order] - 1, test, degree, 3, most)
    assert model.votes(test)[:, 0].tolist() == expected
    assert model.predict(test).tolist() == [int(votes > 0) for votes in expected]
    assert len(model.perceptrons_[0].weights) <= most


@pytest.mark.parametrize("cached_rows", [0, 5, 40])
def test_several_labels_each_face_the_rest_however_small_the_cache(cached_rows, monkeypatch):
    monkeypatch.setattr(perceptron, "KERNEL_CACHE_BYTES", 8 * 40 * cached_rows)
    train, y, test = problem(0, labels=3)
    model = VotedPerceptron(3, 2, shuffle=False).fit(train, y)
    expected = [direct_votes(train, np.where(y == k, 1, -1), test, 3, 2, 10_000) for k in range(3)]
    assert model.votes(test).T.tolist() == expected


def test_degree_two_learns_what_degree_one_cannot():
    values, exclusive_or = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 10), [0, 1, 1, 0] * 10
    linear, quadratic = (
        VotedPerceptron(degree, random_state=0).fit(values, exclusive_or) for degree in (1, 2)
    )
    assert linear.score(values, exclusive_or) < quadratic.score(values, exclusive_or) == 1


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    outcomes = check_estimator(VotedPerceptron(), on_fail=None)
    assert [each["check_name"] for each in outcomes if each["status"] == "failed"] == []
