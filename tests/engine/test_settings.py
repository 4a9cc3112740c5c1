"""Settings: their checks, and their JSON in a store."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

from prepablate_engine.declaration import Group, built, declared, setting
from prepablate_engine.settings import Choice, Extraction, Inputs, Method, Request
from prepablate_store.errors import SettingError, UserError

REQUEST = Request(
    Inputs(("a.csv",), extraction=Extraction(("h",)), choice=Choice(("of",), ("words",))),
    Method("subsets", params={"a": [1, None]}, C=0.5, subsets={"both": ["x", "y"]}),
    "name",
)


def test_a_request_survives_json_even_without_later_settings():
    saved = json.loads(REQUEST.to_json())
    del saved["method"]["class_weight"]
    assert Request.from_json(json.dumps(saved)) == REQUEST


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("odd", [None, 7, 10**400, "text", [[]], {"x": 1}, {}])
def test_edited_settings_are_read_or_refused_in_words(odd):
    refused = 0
    for *parents, last in places(json.loads(REQUEST.to_json()), (0,)):
        part = whole = [json.loads(REQUEST.to_json())]
        for key in parents:
            part = part[key]
        part[last] = odd
        try:
            read = Request.from_json(json.dumps(whole[0]))
            assert Request.from_json(read.to_json()) == read
        except UserError as error:
            assert "stored settings cannot be read" in str(error)
            refused += 1
    assert refused > 10


def test_values_from_python_take_the_declared_types():
    request = built(Request, {"cv": np.int64(3), "C": 2, "keep": "age", "finders": ["h"]})
    expected = Request(Inputs(extraction=Extraction(("h",))), Method(cv=3, C=2.0, keep=("age",)))
    assert request.to_json() == expected.to_json()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("cv", 1, "--cv: give from 2 to 1000, not 1"),
        ("cv", 2.5, "--cv: give a whole number, not 2.5"),
        ("class_weight", "yes", "--class-weight: choose from balanced, none"),
        ("drop_labels", 3, "--drop-label: give a list, not 3"),
    ],
)
def test_a_wrong_value_is_refused_under_its_own_name(name, value, message):
    with pytest.raises(SettingError, match=message):
        built(Request, {name: value})


def test_choices_can_come_from_a_registry():
    @dataclass
    class Own:
        digit: str = setting("0", Group.INPUT, "", "", choices="string:octdigits", unlisted=("7",))

    assert declared(Own)[0].offered == list("0123456")
    assert built(Own, {"digit": "7"}) == Own("7")
