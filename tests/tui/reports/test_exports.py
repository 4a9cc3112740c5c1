"""The report command, and its formats."""

import csv
import io
import shutil
import subprocess
import sys
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import duckdb
import pytest
from made_up import AWKWARD, write_planted
from markdown_it import MarkdownIt

from commands import rows, run_here, run_inline
from prepablate_store.store import Store
from prepablate_tui.reports.build import build_report
from prepablate_tui.reports.export import SUFFIXES, export
from prepablate_tui.reports.model import Report, ReportColumn, Section
from prepablate_tui.reports.plain import as_table


def report(store, *arguments, status=0):
    return run_here("report", *arguments, "--store", store, status=status)


def prose(done):
    return " ".join((done.stdout + done.stderr).split())


def altered(store, folder, *statements):
    copy = shutil.copy(store, folder / "altered.duckdb")
    with duckdb.connect(copy) as connection:
        connection.execute(";".join(statements))
    return copy


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_names_what_it_leaves_out(mixed):
    text = prose(report(mixed))
    assert "lonely skipped: one training label." in text
    assert "Left out 3 instances with label pv (3 of “beta”)." in text


def test_csv_is_one_table_with_its_notes_apart(mixed):
    done = report(mixed, "--format", "csv")
    header, *records = csv.reader(io.StringIO(done.stdout))
    assert header[:2] == ["grouping", "feature_set"]
    assert [record[0] for record in records] == ["fer"] * 2 + ["wfr"] * 3 + ["combo"] * 6
    assert {len(record) for record in records} == {len(header)}
    assert f"'{AWKWARD}" in [record[1] for record in records]
    assert "lonely skipped" in done.stderr


def test_markdown_keeps_names_as_text(mixed):
    text = report(mixed, "--format", "markdown").stdout
    page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))
    assert AWKWARD in page.texts
    assert "table" in page.tags
    assert "i" not in page.tags


def test_html_is_whole_in_itself_and_keeps_names_as_text(mixed, tmp_path):
    report(mixed, "--by", "wfr", "--out", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert {AWKWARD, "Settings and versions", "duckdb version"} <= set(page.texts)
    assert page.tags.isdisjoint({"i", "script", "link"})
    images = [address for address in page.addresses if not address.startswith("#")]
    drawings = [ElementTree.fromstring(b64decode(image.partition(",")[2])) for image in images]
    assert len(drawings) == 3
    assert AWKWARD in drawings[0].itertext()


def test_without_matplotlib_the_page_has_its_tables_and_says_what_to_install(mixed, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = Page(report(mixed, "--format", "html").stdout)
    assert "table" in page.tags
    assert any('pip install ".[plot]"' in text for text in page.texts)
    assert 'pip install ".[plot]"' in report(mixed, "--figures", "unused", status=1).stderr


def test_latex_compiles_and_keeps_names_as_text(mixed, tmp_path, require):
    require(shutil.which("pdflatex") and shutil.which("pdftotext"), "needs pdflatex and pdftotext")
    built = Store(mixed).read(lambda reader: build_report(reader, by=["wfr"], tables=["all"]))
    names = ["[1]", "*a", "\\input{x}", "!`", '"q"', "<<>>", "αβ ŋ ą « þ 🙂", "a\n\nb", "^^M"]
    odd = Section(
        "odd", AWKWARD, [ReportColumn("name", "[Name")], [{"name": name} for name in names]
    )
    source = export(Report(AWKWARD, names, [*built.sections, odd]), "latex")
    (tmp_path / "r.tex").write_text(source, encoding="utf-8")
    compiled = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "r.tex"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert compiled.returncode == 0, compiled.stdout[-1000:]
    text = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], encoding="utf-8")
    for name in [AWKWARD.replace("漢", "[U+6F22]"), *names[:6]]:
        assert name in text


@pytest.mark.parametrize(
    ("study", "suffix", "start", "names"),
    [
        ("mixed", "pdf", b"%PDF", {"ranks-fer", "path-fer", "heatmap-fer"}),
        ("rfe", "png", b"\x89PNG", {"path", "shares-fer"}),
    ],
)
def test_figures(mixed, tmp_path, study, suffix, start, names):
    report(mixed, study, "--by", "fer", "--figures", tmp_path, "--figure-format", suffix)
    assert {path.name for path in tmp_path.iterdir()} == {f"{name}.{suffix}" for name in names}
    assert all(path.read_bytes().startswith(start) for path in tmp_path.iterdir())


def test_a_narrow_terminal_loses_only_details_and_is_told_which(mixed):
    built = Store(mixed).read(lambda reader: build_report(reader, by=["fer"]))
    text = as_table(built, 80)
    assert max(map(len, text.splitlines())) <= 80
    assert "Change" in text
    assert "also shows:" in text
    assert "also shows:" not in as_table(built)


def test_an_unfinished_study_says_what_it_covers(mixed, tmp_path):
    store = altered(
        mixed,
        tmp_path,
        "UPDATE stored_studies SET summarised = false",
        "DELETE FROM stored_outcomes WHERE run_id IN "
        "(SELECT run_id FROM runs WHERE dataset = 'beta' OR grouping = 'combo' AND sets > 0)",
        "UPDATE stored_outcomes SET status = 'failed', reason = 'no memory' WHERE run_id IN "
        "(SELECT run_id FROM runs WHERE dataset = 'gamma' AND grouping = 'wfr')",
    )
    text = prose(report(store, "--table", "all"))
    assert "The report covers 3 of 12 runs, and not alpha combo, beta fer" in text
    assert "gamma failed: no memory." in text
    assert "on 110 instances of 2 datasets" in text
    assert "Ranking by finder and extractor (combo) No run of this grouping has finished." in text
    assert "The ranking of 3 sets so far begins with" in text


@pytest.mark.parametrize("format_name", SUFFIXES)
def test_every_format_copes_with_no_finished_run(mixed, tmp_path, format_name):
    store = altered(mixed, tmp_path, "DELETE FROM stored_outcomes")
    for study in "mixed", "rfe":
        assert "covers 0 of" in prose(report(store, study, "--format", format_name))
    assert "skipped" in prose(report(mixed, "--dataset", "lonely", "--format", format_name))


def test_another_learner_and_metric_with_fits_that_do_not_converge(tmp_path):
    store = tmp_path / "store.duckdb"
    options = "--learner logistic --param max_iter=1 --metric roc_auc --strategy loo --cv 2"
    inputs = write_planted(tmp_path / "t.csv", rows=150)
    done = run_inline("run", *inputs, *options.split(), "--keep", "colour", "--store", store)
    [counts] = rows(store, "SELECT count(*) AS fits FROM fits WHERE NOT converged")
    assert f"Warning: {counts['fits']} fits did not converge" in prose(done)
    assert "selection ROC AUC" in prose(done)
    assert "tested change and its interval are in balanced accuracy" in prose(done)
    assert "Pinned, and so in every fit: “colour”." in prose(done)
    explained = run_here("explain", "t", "colour", "--store", store).stdout
    assert "This learner has no weights" in explained
    assert "colour=red" in explained


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "no study named 'nothing'"),
        (["--by", "comb"], "no grouping named 'comb'. Did you mean 'combo'?"),
        (["--dataset", "delta"], "It has: alpha, beta, gamma, lonely."),
        (["--table", "shares"], "no table named 'shares'"),
        (["--table", "all", "--format", "csv"], "a CSV file holds one table"),
        (["--out", "report.docx"], "end the name in one of"),
    ],
)
def test_mistakes(mixed, arguments, message):
    assert message in report(mixed, *arguments, status=1).stderr


def test_a_report_never_replaces_the_store(mixed, tmp_path):
    store = shutil.copy(mixed, tmp_path / "results.csv")
    assert "is a store's name" in report(store, "--out", store, status=1).stderr
    assert "cannot be written" in report(store, "--out", f"{store}/r.md", status=1).stderr
    assert rows(store, "FROM studies")
