"""Time and peak memory of `prepablate extract --jobs 1`, on SemEval and on ten times as much.

python benchmarks/extraction.py ../shared/data/semeval
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import measure


def extract(title: str, corpora: list[Path], out: Path) -> None:
    taken = measure("extract", *corpora, "--out", out, "--jobs", 1)
    print(f"{title}: {taken.seconds:.1f} s, {taken.peak_mib:.0f} MiB at peak", flush=True)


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
        extract("SemEval", [options.semeval / "train", options.semeval / "test"], scratch / "a")
        concatenate(options.semeval, options.copies, scratch / "large.xml")
        extract(f"{options.copies} copies of train", [scratch / "large.xml"], scratch / "b")


if __name__ == "__main__":
    main()
