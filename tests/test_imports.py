"""Imports point one way, and light commands stay light."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from prepablate_tui.cli import COMMANDS, prepablate

ROOT = Path(__file__).parents[1]
INTERFACE = {"prepablate_tui", "textual", "click", "rich"}
FORBIDDEN = {
    "store": INTERFACE | {"prepablate", "prepablate_engine", "numba", "scipy", "sklearn"},
    "engine": INTERFACE | {"prepablate", "duckdb"},
    "api": INTERFACE,
    "tui": {"prepablate", "duckdb"},
}
# Each of the engine's folders imports only from those after it, and from the top-level modules.
LAYERS = [
    *("demo", "runner", "analysis", "models", "planning", "search", "choice", "features"),
    *("readers", "learners", "metrics", "data", "files"),
]


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_point_one_way(package):
    files = list((ROOT / package).rglob("*.py"))
    wrong = [
        (file, name) for file in files for name in imported_by(file) if name in FORBIDDEN[package]
    ]
    assert files
    assert wrong == []


def test_imports_point_down_inside_the_engine():
    engine = ROOT / "engine/prepablate_engine"
    assert {folder.name for folder in engine.glob("[a-z]*/")} == set(LAYERS)
    upward = []
    for file in engine.rglob("*.py"):
        own = file.relative_to(engine).parts[0]
        above = LAYERS[: LAYERS.index(own)] if own in LAYERS else LAYERS
        used = re.findall(
            r"(?:from|import) prepablate_engine(?:\.| import )(\w+)", file.read_text()
        )
        upward += [(file, layer) for layer in used if layer in above]
    assert upward == []


def test_only_the_strategies_know_their_names():
    comparison = re.compile(r"""strategy (==?|!=|<>|in|not in) [("']""", re.IGNORECASE)
    sources = [file for package in FORBIDDEN for file in (ROOT / package).rglob("*.*")]
    texts = {file: file.read_text() for file in sources if file.suffix in (".py", ".sql")}
    assert [file for file, text in texts.items() if comparison.search(text)] == [
        ROOT / "store/prepablate_store/sql/upgrades/1.sql"
    ]


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from prepablate_tui.cli import prepablate; "
        "prepablate(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {f"prepablate_tui.commands.{name}" for name in COMMANDS} <= loaded
    assert loaded.isdisjoint({"duckdb", "numpy", "polars", "textual"})


def test_every_command_has_an_example():
    context = click.Context(prepablate)
    commands = [prepablate.get_command(context, name) for name in COMMANDS]
    commands += [each for group in commands for each in getattr(group, "commands", {}).values()]
    assert [
        command.name for command in commands if "Example" not in command.get_help(context)
    ] == []
