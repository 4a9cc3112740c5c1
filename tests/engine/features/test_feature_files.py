import gzip
import random

import pytest

from commands import feature_lines, run_inline, write_study
from prepablate_engine.files.opening import zstd
from prepablate_engine.planning.study import plan_request
from prepablate_engine.settings import Inputs, Request
from prepablate_store.errors import UserError

CLEAN = "".join(feature_lines(20))


def plan(folder, content, name="alpha.feats", **inputs):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "test.feats").write_text("".join(feature_lines(10, seed=1, prefix="test")))
    return plan_request(
        Request(Inputs((str(folder / name),), (str(folder / "test.feats"),), **inputs))
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.feats", CLEAN.replace("\n", "\r\n")),
        ("a.feats", CLEAN.replace("\n", "\r")),
        ("a.feats", "\ufeff" + CLEAN),
        ("a.feats", "\n" + CLEAN.replace("\n", " \n\n")),
        ("a.feats", CLEAN.removesuffix("\n")),
        ("a.txt", CLEAN.replace("\x18\n", "\n")),
        ("a.FEATS.GZ", gzip.compress(CLEAN.encode(), mtime=0)),
        (
            "a.feats.zst",
            b"".join(zstd.compress(x.encode()) for x in (CLEAN[:99], CLEAN[99:])),
        ),
    ],
    ids=range(8),
)
def test_other_ways_of_saving_give_the_same_data(tmp_path, name, content):
    [clean], [other] = plan(tmp_path, CLEAN).datasets, plan(tmp_path, content, name).datasets
    assert len(clean.train) == 20
    assert other.data_id == clean.data_id


def test_unusable_instances_are_counted_by_reason(tmp_path):
    extra = [
        "a||h:w:x|",
        "b|pv|h:w:x|",
        "c|x|h:w:x|",
        "d|sense0|",
        "e|(an adverb)|h:w:x|",
        "f|pv|h:w:y|",
    ]
    content = CLEAN + "\n".join(extra).replace("|", "\x18")
    planned = plan(tmp_path, content, drop_labels=("(an adverb)",))
    assert planned.datasets[0].dataset.dropped == {
        "label (an adverb)": 1,
        "label pv": 2,
        "label x": 1,
        "no features": 1,
        "no label": 1,
    }
    assert "left out 2 with label pv" in planned.findings()


def test_features_split_at_the_first_two_colons_and_are_binary(tmp_path):
    content = CLEAN + "a\x18sense0\x18h:af:ps:\x18c:g:\x18c:g:\x18\n"
    dataset = plan(tmp_path, content).datasets[0].dataset
    assert {"h:af", "c:g"} < set(dataset.groupings["combo"].sets)
    assert dataset.values[[20]].sum() == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.feats", "", "a.feats: the file is empty"),
        ("a.feats", "\n \n", "a.feats: the file is empty"),
        ("a.feats", CLEAN[:-5], "a.feats, line 20: the line is truncated"),
        ("a.feats.zst", zstd.compress(CLEAN.encode())[:-9], "compressed data is truncated"),
        ("a.feats.gz", gzip.compress(CLEAN.encode())[:-9], "compressed data is truncated"),
        ("a.feats.zst", CLEAN, "cannot be decompressed"),
        ("a.feats", "id,label\n1,a\n", "line 1: this is not a feature file"),
        ("a.feats", b"\x89PNG\r\n", "line 1: this is not UTF-8"),
        ("a.feats", "My title\n" + CLEAN, "line 1: the line has no byte 0x18"),
        (
            "a.feats",
            CLEAN + "z\x18a\x18h:word\x18\n",
            "line 21: the feature 'h:word' lacks its two",
        ),
        (
            "a.feats",
            CLEAN + next(feature_lines(1, seed=1, prefix="test")),
            r"test.feats, line 1: .* already in the train data \(.*a.feats, line 21\)",
        ),
    ],
    ids=range(11),
)
def test_bad_files_are_named_with_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        plan(tmp_path, content, name)


def test_an_identifier_alone_may_repeat(tmp_path):
    assert len(plan(tmp_path, CLEAN + "test0\x18sense0\x18h:w:x\x18\n").datasets[0].train) == 21


def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path):
    draw, outcomes = random.Random(0), set()
    for _ in range(150):
        content = bytearray(CLEAN.encode()[: draw.choice([40, 300, len(CLEAN)])])
        for _ in range(draw.randrange(1, 4)):
            start = draw.randrange(len(content) + 1)
            patch = draw.choice([b"", b"\x18", b"\n", b":", b" ", b"\x00", b"\xff", b"\x18\x18\n"])
            content[start : start + draw.choice([0, 1, 30])] = patch
        try:
            outcomes.add(bool(plan(tmp_path, bytes(content)).findings()))
        except UserError:
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("".join(feature_lines(20, labels=1)), "one training label"),
        ("".join(feature_lines(9)), "9 training instances, under the minimum of 10"),
        ("a\x18pv\x18h:w:x\x18\n", "0 training instances, under the minimum of 10"),
    ],
    ids=range(3),
)
def test_datasets_that_cannot_be_studied_are_skipped(tmp_path, content, reason):
    assert {run.skip_reason for run in plan(tmp_path, content).runs} == {reason}


def test_evaluation_files_pool_by_name(tmp_path):
    write_study(tmp_path / "one", ["alpha", "beta"])
    write_study(tmp_path / "two", ["Alpha"], test=5)
    (tmp_path / "one/test/beta.feats").unlink()
    tests = (str(tmp_path / "one/test"), str(tmp_path / "two/test"))
    (tmp_path / "two/test/Alpha.feats").write_text("".join(feature_lines(5, seed=9)))
    planned = plan_request(Request(Inputs((str(tmp_path / "one/train"),), tests, by=("wfr",))))
    assert [len(data.evaluation) for data in planned.datasets] == [45, 0]
    assert [run.skip_reason for run in planned.runs] == [None, "no evaluation instances"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["missing"], "missing: there is no such file or folder"),
        (["--holdout", "other/test"], "none pair up"),
        (["--by", "wrf"], "--by: this input has wfr, fer, combo, not 'wrf'"),
        (["--keep", "f0:e9"], "--keep: there is no set named 'f0:e9'. Did you mean"),
        (["--cv", "3"], "--cv: give --cv or --eval, not both"),
        (["--holdout", "20"], "--holdout: a fraction must be"),
        (["--name", "caf\udce9"], "is not UTF-8"),
        (["--store", "no/folder.duckdb"], "No such file or directory"),
        (["--store", "what?.duckdb"], "no ? in a database's path"),
        (["--store", "x" * 300], "File name too long"),
        (["--store", "other"], "is not a prepablate store"),
        (["--metric", "f2"], "--metric: there is none named 'f2'"),
    ],
)
def test_mistakes_get_one_message_and_no_store(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path / "other", ["gamma", "delta"])
    done = run_inline("run", *write_study(tmp_path), *options, status=1)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not list(tmp_path.glob("*duckdb*"))
