"""Tables for a paper, set by pdfLaTeX on a page that is 455 pt wide."""

import shutil
import subprocess

from commands import run_inline
from prepablate_tui.reports.fragment import as_fragment
from prepablate_tui.reports.model import SCORE, Report, ReportColumn, Section

PAPER = r"""\documentclass[11pt]{article}
\usepackage{array,booktabs,graphicx}\usepackage[T1]{fontenc}\setlength{\textwidth}{455pt}
\begin{document}\input{tables}\end{document}
"""
AWKWARD = r"50% of a_b & {c} \input{x} 日"


def test_wide_and_long_tables_fit_the_page(tmp_path, require):
    require(shutil.which("pdflatex") and shutil.which("pdftotext"), "needs pdflatex and pdftotext")
    text = [ReportColumn("name", "Set"), ReportColumn("about", "What it is")]
    scores = [ReportColumn(f"s{n}", f"[Score] number {n}", SCORE) for n in range(14)]
    row = {"name": AWKWARD, "about": "many words " * 12} | {score.key: -0.5 for score in scores}
    sections = [
        Section("wide", "Wide", [text[0], *scores], [row], ["A note.\n\\bye"]),
        Section("long", "Long", [*text, scores[0]], [row] * 45),
    ]
    fragment = as_fragment(Report("", [], sections), AWKWARD, "tab:mine")
    assert r"\label{tab:mine-wide}" in fragment
    (tmp_path / "tables.tex").write_text(fragment, encoding="utf-8")
    (tmp_path / "paper.tex").write_text(PAPER)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log
    assert b"too large" not in log
    shown = subprocess.check_output(
        ["pdftotext", "-layout", tmp_path / "paper.pdf", "-"], text=True
    )
    assert shown.count("0.5000") == 14 + 45
    assert "(continued)" in shown
    assert "Table 3" not in shown


def test_columns_and_digits_are_as_asked(finished_store):
    report = ["report", "--by", "wfr", "--table", "ranking", "--store", finished_store]
    said = run_inline(*report, "--columns", "alone, Set", "--digits", 2, "--label", "t:a").stdout
    head, _, first = said.partition("\\toprule\n")[2].splitlines()[:3]
    assert head == r"Alone & Set \\"
    assert len(first.partition(" & ")[0]) == len("0.12")
    assert r"\caption{Ranking by word finder (wfr)}\label{t:a}" in said
    refusal = run_inline(*report, "--columns", "mean_rnk", status=1).stderr
    assert "Did you mean 'mean_rank'" in refusal


def test_a_page_can_have_columns_that_leave_nothing_to_draw(finished_store):
    report = ["report", "--table", "curve", "--format", "html", "--store", finished_store]
    assert "<img" not in run_inline(*report, "--columns", "sets").stdout
