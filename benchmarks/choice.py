"""The tables of docs/choice.md, and how long each command takes.

python benchmarks/choice.py ../shared/data/gum
python benchmarks/choice.py ../shared/data/gum --only model
"""

import argparse
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from prepablate_engine.choice.corpus import corpus_files
from prepablate_engine.choice.prepositions import COMMON_PREPOSITIONS
from prepablate_engine.choice.sites import find_sites
from prepablate_engine.choice.thresholds import ERROR_RATE
from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_engine.features.corpora.sentence import Sentence

TESTS = Path(__file__).parents[1] / "tests" / "engine" / "choice"
RULES = {
    "default": lambda record: record["flagged"],
    "threshold 0.01": lambda record: (record["probability"] or 1) < 0.01,
}
Place = tuple[int, int]
"""A line and a column."""


@dataclass
class Text:
    lines: list[str]
    errors: dict[Place, str]
    """The writer's word, at each place that has another."""


def choice(title: str, *arguments: object) -> str:
    start = time.perf_counter()
    command = [sys.executable, "-m", "prepablate_tui", "choice", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    if title:
        print(f"{title}: {time.perf_counter() - start:.1f} s", flush=True)
    return done.stdout


def tables(gum: Path, scratch: Path) -> None:
    options = [gum / "train", "--eval", gum / "dev", "--jobs", 2]
    degree = ["--tables", "degree", "--store", scratch / "degree.duckdb"]
    choice("The degree table on two cores", "evaluate", *options, *degree)
    print(choice("All tables on two cores", "evaluate", *options, "--store", scratch / "a.duckdb"))


def model(gum: Path, scratch: Path, draws: int) -> None:
    path = scratch / "model.npz"
    print(choice("Training", "train", gum / "train", "--eval", gum / "dev", "--model", path))
    sentences = [s for file in corpus_files([gum / "dev"]) for s in read_conllu(file)]

    def check(title: str, text: Text, name: str) -> list[dict]:
        (file := scratch / name).write_text("\n".join(text.lines), encoding="utf-8")
        return json.loads(choice(title, "check", file, "--model", path, "--format=json", "--all"))

    for name, write in ("dev.conllu", as_parse), ("dev.txt", as_plain_text):
        records = check(f"Checking {name}", write(sentences, lambda _: {}), name)
        known = [record for record in records if record["probability"] is not None]
        first = sum(r["suggestions"][0]["preposition"] == r["written"] for r in known) / len(known)
        print(f"  untouched: {first:.1%} of {len(known):,} rank first")
        for rule, is_flag in RULES.items():
            print(f"  untouched, {rule}: {sum(map(is_flag, known))} false alarms", flush=True)
        totals = {rule: Counter[str]() for rule in RULES}
        for seed in range(draws):
            text = write(sentences, spoiler(seed))
            records = check("", text, name)
            for rule, is_flag in RULES.items():
                tally = score(list(filter(is_flag, records)), text)
                totals[rule] += tally
                print(f"  draw {seed + 1}, {rule}: {described(tally)}", flush=True)
        for rule, total in totals.items():
            print(f"  all draws, {rule}: {described(total)}")


def score(flags: list[dict], text: Text) -> Counter[str]:
    tally = Counter(errors=len(text.errors), flags=len(flags))
    for flag in flags:
        if original := text.errors.get((flag["line"], flag["column"])):
            tally["caught"] += 1
            tally["mended"] += flag["suggestions"][0]["preposition"] == original
    return tally


def described(tally: Counter[str]) -> str:
    caught = tally["caught"]
    return (
        f"{tally['errors']} errors, {tally['flags']} flags, "
        f"precision {caught / max(tally['flags'], 1):.1%}, recall {caught / tally['errors']:.1%}, "
        f"first suggestion right for {tally['mended'] / max(caught, 1):.1%} of those caught"
    )


Spoiler = Callable[[Sentence], dict[int, str]]
"""Chooses some of a sentence's prepositions, by index, and a wrong word for each."""


def spoiler(seed: int) -> Spoiler:
    draw = random.Random(seed)
    return lambda sentence: {
        site.preposition.index: draw.choice([w for w in COMMON_PREPOSITIONS if w != site.written])
        for site in find_sites(sentence)
        if site.written in COMMON_PREPOSITIONS and draw.random() < ERROR_RATE
    }


def as_parse(sentences: list[Sentence], spoil: Spoiler) -> Text:
    text = Text([], {})
    for sentence in sentences:
        wrong = spoil(sentence)
        for token in sentence.tokens:
            columns = list(token.columns)
            if token.index in wrong:
                columns[1:3] = [wrong[token.index]] * 2
                text.errors[len(text.lines) + 1, len(columns[0]) + 2] = token.form.lower()
            text.lines.append("\t".join(columns))
        text.lines.append("")
    return text


def as_plain_text(sentences: list[Sentence], spoil: Spoiler) -> Text:
    text = Text([], {})
    for sentence in sentences:
        wrong, line = spoil(sentence), ""
        for token, gap in zip(sentence.tokens, gaps(sentence), strict=True):
            line += gap
            if word := wrong.get(token.index):
                text.errors[len(text.lines) + 1, len(line) + 1] = token.form.lower()
                line += word.title() if token.form.istitle() else word
            else:
                line += token.form
        text.lines += [line, ""]
    return text


def gaps(sentence: Sentence) -> Iterator[str]:
    """What comes before each token in the sentence's own text."""
    rest = sentence.text
    for token in sentence.tokens:
        match = re.match(rf"(\s*){re.escape(token.form)}", rest)
        yield match[1] if match else " "
        rest = rest[match.end() :] if match else rest


def guarantees() -> None:
    for title, test in ("No leak", "reveals_the_preposition"), ("Votes", "direct_implementation"):
        command = [sys.executable, "-m", "pytest", "-q", str(TESTS), "-k", test]
        outcome = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1]
        print(f"{title}: {outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gum", type=Path, help="the folder that holds train/ and dev/")
    parser.add_argument("--only", choices=["tables", "model", "guarantees"])
    parser.add_argument("--draws", type=int, default=5, help="of the errors put into dev/")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        if options.only in (None, "tables"):
            tables(options.gum, Path(name))
        if options.only in (None, "model"):
            model(options.gum, Path(name), options.draws)
    if options.only in (None, "guarantees"):
        guarantees()


if __name__ == "__main__":
    main()
