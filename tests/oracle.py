"""The ablation written the obvious way, on scikit-learn, to check the engine against."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC


@dataclass(frozen=True)
class Instance:
    labels: list
    features: list


def read_instances(path):
    fields = [line.split("\x18") for line in path.read_text().split("\n") if line]
    return [Instance(each[1].split(), each[2:-1]) for each in fields]


def set_of(feature, grouping):
    finder, extractor, _ = feature.split(":", 2)
    return {"wfr": finder, "fer": extractor, "combo": f"{finder}:{extractor}"}[grouping]


def predict(train, test, sets, grouping):
    """Each test instance's label under the tie rule, and its top decision value."""

    def kept(instances):
        return [{f: 1 for f in i.features if set_of(f, grouping) in sets} for i in instances]

    vectoriser = DictVectorizer(sparse=False)
    labels = [instance.labels[0] for instance in train]
    model = LinearSVC(C=0.01, fit_intercept=False, tol=1e-10, dual=True, max_iter=10**6)
    model.fit(vectoriser.fit_transform(kept(train)), labels)
    values = model.decision_function(vectoriser.transform(kept(test)))
    if values.ndim == 1:
        values = np.column_stack([-values, values])
    counts = Counter(labels)
    predictions = [
        min(model.classes_[row >= row.max() - 1e-6], key=lambda label: (-counts[label], label))
        for row in values
    ]
    return predictions, values.max(axis=1)


def score(folds, sets, grouping):
    """Correct instances and mean score, pooled over (train, test) pairs."""
    correct, tops = 0, []
    for train, test in folds:
        predictions, top = predict(train, test, sets, grouping)
        correct += sum(p in i.labels for p, i in zip(predictions, test, strict=True))
        tops += list(top)
    return correct, float(np.mean(tops))


def backward(folds, sets, grouping):
    """Every fit by (phase, round, set), and the sets in the order of their removal."""
    fits = {("reference", None, None): score(folds, sets, grouping)}
    fits |= {("only", None, name): score(folds, {name}, grouping) for name in sets}
    remaining, order = sorted(sets), []
    while len(remaining) > 1:
        without = {name: score(folds, set(remaining) - {name}, grouping) for name in remaining}
        fits |= {("round", len(order) + 1, name): fit for name, fit in without.items()}
        merit = {name: (without[name][0], -fits["only", None, name][0]) for name in remaining}
        tied = [name for name in remaining if merit[name] == max(merit.values())]
        lowest = min(without[name][1] for name in tied)
        order.append(next(name for name in tied if without[name][1] <= lowest + 1e-6))
        remaining.remove(order[-1])
    return fits, order + remaining
