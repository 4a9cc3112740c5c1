"""Input past each stated limit is refused by a process that could not hold it."""

import resource
import sys

import pytest

from commands import prepablate, started, write_study
from prepablate_engine.files.limits import MAX_FILE_BYTES, MAX_LABELS, MAX_LINE_BYTES, MAX_SETS, MIB
from prepablate_engine.files.opening import read_lines, zstd
from prepablate_engine.machine import TO_FIT
from prepablate_store.errors import InputError

CAPPED_PLANNER = """
import os, resource, sys
os.environ.update(POLARS_MAX_THREADS="1", OPENBLAS_NUM_THREADS="1")
from prepablate_engine.planning.study import plan_request
from prepablate_engine.settings import Inputs, Request
from prepablate_engine.machine import TO_FIT
from prepablate_store.errors import UserError
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
for path in sys.argv[1:]:
    try:
        plan_request(Request(Inputs((path,))))
    except UserError as error:
        print(error)
"""


def instances(labels, features):
    pairs = zip(labels, features, strict=True)
    return "".join(f"i{n}\x18l{a}\x18{b}:e:x\x18\n" for n, (a, b) in enumerate(pairs)).encode()


def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    mebibyte_line = zstd.compress(b"x" * (MIB - 1) + b"\n")
    past_limits = {
        "line.feats.zst": (zstd.compress(b"x" * MIB) * 8192, "a line is over 16 MiB"),
        "size.feats.zst": (mebibyte_line * (MAX_FILE_BYTES // MIB + 1), "over 4,096 MiB"),
        "memory.feats.zst": (mebibyte_line * 1100, "do not fit in the memory"),
        "sets.feats": (instances([0, 1] * MAX_SETS, range(2 * MAX_SETS)), "limit is 2,000"),
        "labels.feats": (instances(range(MAX_LABELS + 1), [0] * (MAX_LABELS + 1)), "2,001 labels"),
    }
    if sys.platform != "linux":
        # Only Linux holds a process to the cap.
        del past_limits["memory.feats.zst"]
    for name, (content, _) in past_limits.items():
        (tmp_path / name).write_bytes(content)
    program = [sys.executable, "-c", CAPPED_PLANNER]
    with started(*past_limits, program=program, cwd=tmp_path) as process:
        said, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    for line, (_, refusal) in zip(said.splitlines(), past_limits.values(), strict=True):
        assert refusal in line


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_the_longest_line_is_exactly_as_stated(tmp_path, end):
    file = tmp_path / "long.feats"
    file.write_bytes(b"first" + end + b"x" * MAX_LINE_BYTES + end + b"last")
    assert read_lines(file) == ["first", "x" * MAX_LINE_BYTES, "last"]
    file.write_bytes(b"first" + end + b"x" * (MAX_LINE_BYTES + 1) + end + b"last")
    with pytest.raises(InputError, match="a line is over"):
        read_lines(file)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to the cap")
def test_a_cap_on_memory_is_either_refused_or_enough(tmp_path):
    def run_under(cap, status):
        return prepablate(
            *["run", *write_study(tmp_path, ["alpha"]), "--by", "wfr", "--jobs", 1],
            *["--store", tmp_path / "store.duckdb"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
            status=status,
        )

    assert "allows a process 500 MB" in run_under(500_000_000, status=1).stderr
    run_under(TO_FIT[resource.RLIMIT_AS], status=0)
