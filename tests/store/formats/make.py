"""Write the stored example of today's format: `python tests/store/formats/make.py`.

Run it when the format's version is raised, and leave the examples of released versions as they are.
"""

import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1]))

from commands import run_inline, write_study  # noqa: E402
from prepablate_engine.files.opening import zstd  # noqa: E402
from prepablate_store.schema import FORMAT_VERSION  # noqa: E402


def main():
    # The store records where its inputs were.
    with tempfile.TemporaryDirectory(prefix="example-", dir="/tmp") as name:
        store, snapshot = Path(name, "store.duckdb"), Path(name, "snapshot.duckdb")
        train, *_ = write_study(Path(name), train=40, finders=3, extractors=1)
        options = ["--by", "wfr", "--cv", 2, "--holdout", 0.25, "--store", store]
        run_inline("run", train, *options, "--name", "ablation")
        run_inline("rfe", train, *options, "--name", "elimination")
        # A snapshot has no stale blocks, so it packs smaller.
        run_inline("snapshot", snapshot, "--store", store)
        packed = zstd.compress(snapshot.read_bytes(), level=19)
    (HERE / f"{FORMAT_VERSION}.duckdb.zst").write_bytes(packed)


if __name__ == "__main__":
    main()
