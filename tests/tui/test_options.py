"""Options that are made from declarations."""

from dataclasses import dataclass
from typing import Literal

import click
import pytest
from click.testing import CliRunner

from prepablate_engine.declaration import Group, built, setting
from prepablate_store.errors import SettingError
from prepablate_tui.commands.options import setting_options
from prepablate_tui.commands.run import run


@dataclass
class Own:
    top_speed: float | Literal["auto"] = setting(1.0, Group.LEARNER, "", "", bounds=(0, 9))
    quick: bool = setting(False, Group.LEARNER, "", "")
    names: tuple[str, ...] = setting((), Group.LEARNER, "", "", commas=True)


def parsed(line):
    command = click.command(setting_options(Own)(lambda **_: None))
    return built(Own, command.make_context("own", line.split()).params)


def test_one_declaration_makes_an_option_and_its_check():
    assert parsed("") == Own()
    assert parsed("--top-speed 2 --quick --names a,b --names c") == Own(2.0, True, ("a", "b", "c"))
    assert parsed("--top-speed auto") == Own("auto")
    for wrong in "10", "nan", "fast":
        with pytest.raises(SettingError, match="--top-speed: give"):
            parsed(f"--top-speed {wrong}")


def test_help_lists_every_option_under_a_heading():
    text = CliRunner().invoke(run, ["--help"]).output
    places = [text.index(f"\n{group}:\n") for group in Group]
    assert places == sorted(places)
    assert places[0] < text.index("\n  --label ") < places[1]
    for option in run.params[1:]:
        assert text.count(f"\n  {option.opts[0]} ") == 1
