"""The rules against the output of the original Java system, and against Litkowski's counts."""

import re
from collections import Counter, defaultdict

import pytest

from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.export import export_features
from prepablate_engine.features.featurizer import Featurizer
from prepablate_engine.files.opening import zstd
from prepablate_engine.settings import Extraction

# The Java system climbs 15 levels for `h`, where the paper and these rules climb one.
HYPERNYMS = re.compile(rb"\x18(?:h|c|hl|vl|l|wl|hr):h:[^\x18]*")


def instances(path):
    with zstd.open(path) as file:
        for line in HYPERNYMS.sub(b"", file.read()).splitlines():
            identifier, label, *features = line.split(b"\x18")
            yield identifier, label, sorted(features)


@pytest.mark.parametrize(("part", "size"), [("train", 16_534), ("test", 8_094)])
def test_semeval_features_equal_the_original_systems(shared, wordnet, tmp_path, part, size):
    corpus = sorted((shared / "data/semeval" / part).glob("*.xml"))
    summary = export_features(corpus, tmp_path, Extraction(), compress=True)

    assert summary.written.total() == size
    for reference in (shared / "data/features" / part).iterdir():
        ours = instances(tmp_path / reference.name)
        for got, expected in zip(ours, instances(reference), strict=True):
            assert got == expected


def test_above_reproduces_litkowskis_counts(shared, wordnet):
    senses, _, *rows = (shared / "data/above-tpp.chisq").read_text().splitlines()
    expected = {
        feature: [int(count) for count in counts]
        for feature, _, *counts in (row.rstrip().split("\t") for row in rows)
        if feature.split(":")[1] != "o"
    }
    featurizer, counts = Featurizer(Extraction()), defaultdict(Counter)
    for path in (shared / "data/semeval").glob("*/pp-above.*.xml"):
        for instance in CorpusReader().instances(path):
            if instance.identifier != "above.p.fn.194380":  # His counts lack this one.
                for feature in featurizer.features(instance).joined().split("\x18"):
                    counts[feature][instance.senses[0]] += 1

    assert len(expected) == 3490
    assert expected == {
        feature: [by_sense[sense] for sense in senses.split()]
        for feature, by_sense in counts.items()
        if by_sense.total() >= 5
    }
