"""Imports point one way, and light commands stay light."""

import ast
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
