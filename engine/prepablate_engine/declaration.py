"""How a setting is declared, once, for the command line, the launch form and Python.

A field of a dataclass in `settings.py` becomes a setting by taking `setting(...)` as its default.
Its annotation gives the kind of value, and its name the option: `fold_column` is `--fold-column`.
"""

import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import StrEnum
from numbers import Integral, Real
from os import PathLike, fspath
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from prepablate_store.errors import SettingError

Settings = TypeVar("Settings")


class Group(StrEnum):
    """The headings of `--help` and of the form, in their order."""

    INPUT = "Input"
    ROWS_AND_COLUMNS = "Rows and columns"
    SETS = "Sets of features"
    SCORING = "Scoring"
    LEARNER = "Learner"
    SENTENCES = "Features from sentences"
    RUNNING = "Running"


@dataclass(frozen=True)
class Setting:
    group: Group
    title: str
    """A few words, for the form."""
    help: str
    metavar: str | None = None
    unset: str = ""
    """What happens if it is not given, in words, where the default value does not say so."""
    bounds: tuple[float, float] | None = None
    """The least and the greatest value of a number."""
    choices: tuple[str, ...] | str = ()
    """The values to offer, or where they are, as `module:NAME`. `--help` loads that module."""
    unlisted: tuple[str, ...] | Literal["any"] = ()
    """Values that are accepted although they are not offered."""
    path: Literal["input", "file", "folder", "model"] | None = None
    """Its reader checks an input, and a model may be a name. The others must exist."""
    commas: bool = False
    """Whether several values can be given as one, as in `h,c,hr`."""
    default: Any = None

    # `declared` fills these in from the field.
    name: str = ""
    annotation: Any = None

    @property
    def offered(self) -> list[str]:
        lazy = isinstance(self.choices, str)
        choices = pkgutil.resolve_name(str(self.choices)) if lazy else self.choices
        return [choice for choice in choices if choice not in tuple(self.unlisted)]

    @property
    def takes_many(self) -> bool:
        return get_origin(self.annotation) in (tuple, dict)

    @property
    def value_type(self) -> type:
        """What one typed value is read as."""
        kinds = set(get_args(self.annotation) or [self.annotation]) - {NoneType, Ellipsis}
        return kinds.pop() if len(kinds) == 1 else str

    @property
    def default_text(self) -> str:
        return self.unset or ("" if self.default in (None, (), {}) else str(self.default))

    def listing(self, values: Sequence[str]) -> str:
        """A sentence to follow its help, if there are any values."""
        words = "Such as" if self.unlisted == "any" else "One of"
        return f" {words} {', '.join(values)}." if values else ""

    def checked(self, given: Any) -> Any:
        """The value in the field's own type, such as an `int` for one of numpy's."""
        if get_origin(self.annotation) is tuple and isinstance(given, str):
            given = [given]
        try:
            value = conformed(self.annotation, given)
        except ValueError as error:
            raise SettingError(self.name, str(error)) from None
        if self.bounds and isinstance(value, int | float):
            least, most = self.bounds
            if not least <= value <= most:
                raise SettingError(self.name, f"give from {least} to {most}, not {value}")
        if self.choices and self.unlisted != "any":
            known = (None, *self.offered, *self.unlisted)
            if any(each not in known for each in (value if self.takes_many else [value])):
                raise SettingError(self.name, f"choose from {', '.join(self.offered)}")
        return value


def setting(default: Any, group: Group, title: str, help: str, **details: Any) -> Any:
    """A dataclass field that users can set. The `details` are those of `Setting`."""
    metadata = {Setting: Setting(group, title, help, default=default, **details)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def declared(*classes: Any) -> list[Setting]:
    """The settings of these dataclasses and of those within them, group by group."""
    found: list[Setting] = []
    for each in (each for kind in classes for each in fields(kind)):
        if Setting in each.metadata:
            found.append(replace(each.metadata[Setting], name=each.name, annotation=each.type))
        elif is_dataclass(each.type):
            found += declared(each.type)
    return sorted(found, key=lambda each: list(Group).index(each.group))


def built(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    """A dataclass, and those within it, from values by name. Each setting's value is checked."""
    settings = {each.name: each for each in declared(kind)}
    own: dict[str, Any] = {}
    for each in fields(kind):  # type: ignore[arg-type]
        if each.name in values:
            given = values[each.name]
            own[each.name] = settings[each.name].checked(given) if each.name in settings else given
        elif isinstance(each.type, type) and is_dataclass(each.type):
            own[each.name] = built(each.type, values)
    return kind(**own)


# For each type: what may stand for it, and what to ask for when something else does.
_SIMPLE: dict[Any, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    NoneType: (NoneType, "nothing"),
}


def conformed(annotation: Any, value: Any) -> Any:
    """`value`, from JSON or a Python caller, as the annotated type. Otherwise `ValueError`."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation is Any or (origin is Literal and value in parts):
        return value
    if origin in (UnionType, Union):
        errors = []
        for part in parts:
            try:
                return conformed(part, value)
            except ValueError as error:
                errors.append(error)
        raise errors[0]
    if isinstance(value, Mapping):
        if origin is dict:
            return {conformed(parts[0], k): conformed(parts[1], v) for k, v in value.items()}
        if isinstance(annotation, type) and is_dataclass(annotation):
            return _record(annotation, value)
    elif origin in (tuple, list) and isinstance(value, Iterable) and not isinstance(value, str):
        return origin(conformed(parts[0], each) for each in value)
    accepted, wanted = _SIMPLE.get(annotation, ((), "a list" if origin else "named values"))
    value = fspath(value) if isinstance(value, PathLike) else value
    if not isinstance(value, accepted):
        raise ValueError(f"give {wanted}, not {value!r:.80}")
    return value if value is None else annotation(value)


def _record(kind: Any, values: Mapping[str, Any]) -> Any:
    types, own = {each.name: each.type for each in fields(kind)}, {}
    for name, value in values.items():
        if name not in types:
            raise ValueError(f"{name!r:.80} is no setting of this version of prepablate")
        try:
            own[name] = conformed(types[name], value)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    try:
        return kind(**own)
    except TypeError:
        raise ValueError(f"a part of the {kind.__name__.lower()} is missing") from None
