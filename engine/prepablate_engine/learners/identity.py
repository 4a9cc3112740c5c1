"""What makes two estimators the same, in any process.

A library's classes and functions are known by name. The user's own are known by their code, and by
all that it uses of the user's other modules, so that fits made before an edit are never mixed with
those made after it.
"""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dis import get_instructions
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

LIBRARY_FOLDERS = ("site-packages", "dist-packages")
# Everyone upgrades these, and a study must be able to go on afterwards.
FOUNDATIONS = {"sklearn", "numpy", "scipy", "pandas", "polars", "prepablate_engine"}
# Attributes that say where or by what an object was made, and caches.
INCIDENTAL = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__static_attributes__"),
    *("_abc_impl", "_sklearn_version"),
}


def identity(estimator: Any) -> str:
    return _hash(_describe(estimator, [], {}))


def contents(value: Any) -> Iterator[Any]:
    """Everything that the identity of `value` rests on: settings, constants and code."""
    # Holding each one keeps its id from being used again.
    seen: dict[int, Any] = {}
    waiting = [value]
    while waiting:
        if id(each := waiting.pop()) not in seen:
            seen[id(each)] = each
            yield each
            waiting += [] if _is_plain(each) else _parts(each)


def is_library(module_name: str | None) -> bool:
    """Whether a loaded module was installed, and so is not the user's own work in progress."""
    if module_name in (None, "__main__") or module_name not in sys.modules:
        return False
    module = sys.modules[module_name]
    folders = getattr(module, "__path__", ())
    place = getattr(module, "__file__", None) or next(iter(folders), None)
    return module_name.startswith("prepablate_engine.") or _is_installed(place)


def _is_installed(place: str | None) -> bool:
    return (
        place is None
        or place.startswith(sysconfig.get_path("stdlib"))
        or any(folder in Path(place).parts for folder in LIBRARY_FOLDERS)
    )


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (bool, int, float, complex, str, bytes)


def _describe(value: Any, within: list[int], known: dict[Any, str]) -> Any:
    """Nested lists of plain values. `within` holds the objects that enclose this one.

    The user's code can be reached along very many paths, so each piece's hash is kept in `known`.
    """
    if _is_plain(value):
        return value
    if id(value) in within:
        return ["enclosing", within.index(id(value))]
    if isinstance(value, set | frozenset):
        return sorted(repr(_describe(item, within, known)) for item in value)
    is_code = isinstance(value, type | FunctionType) and not is_library(value.__module__)
    if is_code and value in known:
        return known[value]
    described = [_describe(part, [*within, id(value)], known) for part in _parts(value)]
    return known.setdefault(value, _hash(described)) if is_code else described


def _hash(described: Any) -> str:
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def _parts(value: Any) -> list[Any]:
    match value:
        case list() | tuple() | set() | frozenset():
            return list(value)
        case dict():
            return [item for item in value.items() if item[0] not in INCIDENTAL]
        case np.ndarray() if not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        case ModuleType() if is_library(value.__name__):
            return [value.__name__, *release_of(value.__name__)]
        case ModuleType():
            # It is not known which of these will be used, as in `getattr(module, name)`.
            members = sorted(vars(value).items())
            return [value.__name__, *(each for each in members if _is_defined_in(value, each[1]))]
        case type() | FunctionType() if is_library(value.__module__):
            # Libraries move things between their private modules.
            module = value.__module__
            return [module.partition("._")[0], value.__qualname__, *release_of(module)]
        case type():
            return [value.__qualname__, value.__bases__, dict(sorted(vars(value).items()))]
        case FunctionType():
            return _function_parts(value)
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
    if callable(value) and (wrapped := getattr(value, "__wrapped__", None)):
        # A cache or a compiler around a function is pickled by name, which hides its code.
        return [type(value), wrapped]
    with suppress(TypeError):
        reduced = value.__reduce_ex__(4)
        return [reduced] if isinstance(reduced, str) else list(map(_listed, reduced))
    # What cannot be pickled, such as a slot, holds no setting.
    return [type(value)]


def release_of(module_name: str) -> list[str]:
    """An installed package's version, for want of its code."""
    package = module_name.partition(".")[0]
    if package in FOUNDATIONS or package in sys.stdlib_module_names:
        return []
    return [str(getattr(sys.modules.get(package), "__version__", ""))]


def _is_defined_in(module: ModuleType, member: Any) -> bool:
    return callable(member) and getattr(member, "__module__", None) == module.__name__


def _function_parts(function: FunctionType) -> list[Any]:
    codes = list(_nested(function.__code__))
    steps = [step for code in codes for step in get_instructions(code)]
    loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = sorted(loaded & function.__globals__.keys() - {"__file__", "__name__"})
    found = [
        [cell.cell_contents for cell in function.__closure__ or ()],
        [function.__globals__[name] for name in used],
    ]
    texts = {each for code in codes for each in code.co_consts if isinstance(each, str)}
    mentioned = texts.union(*(code.co_names for code in codes))
    imported = [name for code in codes for name in _imports(code)]
    if mentioned & {"import_module", "__import__"}:
        imported += sorted(texts)
    package = function.__globals__.get("__package__")
    modules = [*found[0], *found[1], *(_own_module(name, package) for name in imported)]
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        *found,
        *_members(modules, mentioned),
    ]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imports(code: CodeType) -> Iterator[str]:
    """What the code's import statements may name. `from a import b` may name the module `a.b`."""
    steps = [step for step in get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            name = "." * level.argval + step.argval
            yield from (name.partition(".")[0], name)
            yield from (f"{name}{'.' * bool(step.argval)}{each}" for each in members.argval or ())


def _own_module(name: str, package: str | None) -> ModuleType | None:
    """Import now what the user's function would import later, unless it is a library."""
    # Code may never reach an import that fails, and if it does then the fit says why.
    with suppress(Exception):
        name = resolve_name(name, package)
        if spec := find_spec(name.partition(".")[0]):
            folders = spec.submodule_search_locations or ()
            if not _is_installed(spec.origin if spec.has_location else next(iter(folders), None)):
                return import_module(name)
    return None


def _members(candidates: list[Any], mentioned: set[str]) -> Iterator[Any]:
    """The user's modules among `candidates`, and what they hold under the `mentioned` names."""
    seen, waiting = set(), list(candidates)
    while waiting:
        module = waiting.pop()
        if not isinstance(module, ModuleType) or module in seen or is_library(module.__name__):
            continue
        seen.add(module)
        names = sorted(mentioned & vars(module).keys() - {"__file__"})
        members = [vars(module)[name] for name in names]
        yield module, members
        waiting += members


def _listed(part: Any) -> Any:
    return list(part) if isinstance(part, Iterator) else part
