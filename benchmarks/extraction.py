"""Time and peak memory of `prepablate extract --jobs 1`, on SemEval and on ten times as much.

python benchmarks/extraction.py ../shared/data/semeval
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

MAXRSS_PER_MIB = 1 << (20 if sys.platform == "darwin" else 10)


def measure(title: str, corpora: list[Path], out: Path) -> None:
    command = [Path(sys.executable).with_name("prepablate"), "extract", *corpora]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--out", out, "--jobs", "1"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title}: extraction failed")
    print(
        f"{title}: {time.perf_counter() - start:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{usage.ru_maxrss / MAXRSS_PER_MIB:.0f} MiB at peak",
        flush=True,
    )


def concatenate(semeval: Path, copies: int, corpus: Path) -> None:
    """Repeat the training files, which hold their own senses, as one corpus with its parses."""
    with corpus.open("wb") as xml, corpus.with_suffix(".parse").open("wb") as parses:
        xml.write(b"<corpus>")
        for file in sorted((semeval / "train").glob("*.xml")) * copies:
            xml.write(re.sub(rb"<\?xml.*?\?>", b"", file.read_bytes()))
            parses.write(file.with_suffix(".parse").read_bytes() + b"\n")
        xml.write(b"</corpus>")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semeval", type=Path, help="the folder that holds train/ and test/")
    parser.add_argument("--copies", type=int, default=15, help="of train/ in the large corpus")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        measure("SemEval", [options.semeval / "train", options.semeval / "test"], scratch / "a")
        concatenate(options.semeval, options.copies, scratch / "large.xml")
        measure(f"{options.copies} copies of train", [scratch / "large.xml"], scratch / "b")


if __name__ == "__main__":
    main()
