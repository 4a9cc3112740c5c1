"""Whole runs on made-up feature files, against scikit-learn."""

import random
import shutil

import pytest
from sklearn.model_selection import StratifiedKFold

import oracle
from commands import assert_same_results, feature_lines, rows, run_here, run_inline, write_study
from prepablate_store.store import Store


def assert_equals_oracle(store, folds, grouping):
    sets = {oracle.set_of(f, grouping) for train, _ in folds for i in train for f in i.features}
    fits, order = oracle.backward(folds, sets, grouping)
    stored = rows(store, "FROM fits WHERE grouping = ?", grouping)
    assert len(stored) == len(fits)
    for fit in stored:
        correct, mean_score = fits[fit["phase"], fit["round"], fit["feature_set"]]
        assert (fit["correct"], fit["mean_score"]) == (correct, pytest.approx(mean_score, abs=1e-7))
    removals = rows(store, "FROM removals WHERE grouping = ? ORDER BY rank DESC", grouping)
    assert [removal["feature_set"] for removal in removals] == order
    return order


@pytest.mark.parametrize(("labels", "jobs"), [(2, 1), (4, 3)])
def test_fits_and_removals_equal_a_plain_loop(tmp_path, labels, jobs):
    store = tmp_path / "store.duckdb"
    inputs = write_study(tmp_path, ["alpha"], finders=2, labels=labels)
    test = tmp_path / "test/alpha.feats"
    test.write_text(test.read_text().replace("sense1\x18", "sense1 sense0\x18", 5))
    (run_here if jobs > 1 else run_inline)("run", *inputs, "--store", store, "--jobs", jobs)
    folds = [(oracle.read_instances(tmp_path / "train/alpha.feats"), oracle.read_instances(test))]
    for grouping in "wfr", "fer", "combo":
        assert_equals_oracle(store, folds, grouping)


def test_cross_validation_and_holdout_equal_a_plain_loop(tmp_path):
    store, file = tmp_path / "store.duckdb", tmp_path / "train/alpha.feats"
    write_study(tmp_path, ["alpha"], finders=4, extractors=1)
    # A label that one of the folds never trains on.
    file.write_text(file.read_text().replace("sense2\x18", "rare\x18", 1))
    holdout = tmp_path / "test/alpha.feats"
    options = ["--cv", 3, "--seed", 7, "--by", "wfr", "--jobs", 2]
    run_here("run", file, "--holdout", holdout, *options, "--store", store)

    instances = oracle.read_instances(file)
    labels = [instance.labels[0] for instance in instances]
    with pytest.warns(UserWarning, match="least populated"):
        splits = list(StratifiedKFold(3, shuffle=True, random_state=7).split(labels, labels))
    folds = [[[instances[row] for row in part] for part in split] for split in splits]
    order = assert_equals_oracle(store, folds, "wfr")

    held = oracle.read_instances(holdout)
    for step in rows(store, "FROM path"):
        sets = set(order[step["round"] or 0 :])
        correct, _ = oracle.score([(instances, held)], sets, "wfr")
        assert step["holdout_accuracy"] == correct / len(held)
    assert rows(store, "SELECT count(*) / 3 AS n FROM folds") == [{"n": 1 + 4 + 9}]


def test_stored_predictions_add_up_to_their_fits(tmp_path):
    store = tmp_path / "store.duckdb"
    run_inline("run", write_study(tmp_path, ["alpha"])[0], "--by", "combo", "--store", store)
    kept = rows(
        store,
        "SELECT correct, count(*) FILTER (is_correct) AS hits FROM predictions p JOIN fits f "
        "ON (p.phase, p.round, p.feature_set) "
        "IS NOT DISTINCT FROM (f.phase, f.round, f.feature_set) "
        "GROUP BY f.phase, f.round, f.feature_set, correct",
    )
    # The reference, the only fits, round 1, and the chosen fit of rounds 2 to 8.
    assert len(kept) == 1 + 9 + 9 + 7
    assert all(fit["correct"] == fit["hits"] for fit in kept)


def test_sets_that_a_dataset_lacks_share_the_last_ranks(tmp_path):
    store = tmp_path / "store.duckdb"
    write_study(tmp_path, ["wide"], finders=4)
    inputs = write_study(tmp_path, ["narrow"], finders=2)
    run_inline("run", *inputs, "--by", "wfr", "--store", store)
    empty = rows(
        store, "SELECT dataset, feature_set, rank FROM removals WHERE decided_by = 'empty'"
    )
    assert sorted(tuple(row.values()) for row in empty) == [
        ("narrow", "f2", 3.5),
        ("narrow", "f3", 3.5),
    ]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    inputs = write_study(folder / "data", ["alpha"])
    run_inline("run", *inputs, "--by", "wfr", "--store", folder / "store.duckdb")
    return folder


class TestIdentity:
    @pytest.fixture
    def again(self, first, tmp_path):
        """Runs moved copies of the same files on a copy of the store."""
        shutil.copytree(first, tmp_path, dirs_exist_ok=True)
        self.store, self.data = tmp_path / "store.duckdb", tmp_path / "data"
        self.before = rows(self.store, "FROM stored_fits")

        def again(*options, status=0):
            inputs = [self.data / "train", "--eval", self.data / "test", "--by", "wfr"]
            return run_inline("run", *inputs, *options, "--store", self.store, status=status)

        return again

    def studies(self):
        return [row["study"] for row in rows(self.store, "FROM studies ORDER BY study")]

    def test_moved_files_with_features_in_another_order_are_the_same_study(self, again):
        file = self.data / "train/alpha.feats"
        lines = [line.split("\x18") for line in file.read_text().split("\n") if line]
        shuffled = [[*f[:2], *random.Random(0).sample(f[2:-1], len(f) - 3), "\n"] for f in lines]
        file.write_text("".join("\x18".join(fields) for fields in shuffled))
        again()
        assert self.studies() == ["data"]
        assert rows(self.store, "FROM stored_fits") == self.before

    def test_a_new_dataset_or_grouping_fits_only_what_is_new(self, again):
        write_study(self.data, ["alpha", "beta"])
        again("--by", "fer")
        assert self.studies() == ["data"]
        after = rows(self.store, "FROM stored_fits")
        assert len(after) == 4 * len(self.before)
        assert all(fit in after for fit in self.before)

    def test_changed_data_never_mixes_with_old_fits(self, again):
        with (self.data / "train/alpha.feats").open("a") as file:
            file.writelines(feature_lines(1, prefix="new"))
        assert "other data for alpha" in again("--name", "data", status=1).stderr
        again()
        assert self.studies() == ["data", "data-2"]
        assert len(rows(self.store, "FROM stored_fits")) == 2 * len(self.before)

    def test_changed_settings_never_mix_with_old_fits(self, again):
        assert "C = 0.01" in again("--C", 1, "--name", "data", status=1).stderr
        again("--C", 1)
        assert len(rows(self.store, "SELECT DISTINCT run_id FROM fits")) == 2

    def test_a_second_name_shares_the_fits_and_outlives_the_first(self, again, first):
        again("--name", "copy")
        Store(self.store).delete_study("data")
        assert self.studies() == ["copy"]
        assert_same_results(self.store, first / "store.duckdb")
        Store(self.store).delete_study("copy")
        assert rows(self.store, "FROM stored_fits") == rows(self.store, "FROM stored_data") == []
