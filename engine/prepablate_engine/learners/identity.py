"""What makes two estimators the same, in any process, and how one travels to a worker.

A library's classes and functions are known by name. The user's own are known by their code too,
so that fits made before an edit are never mixed with those made after it.
"""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dis import get_instructions
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from prepablate_store.errors import SettingError

LIBRARY_FOLDERS = ("site-packages", "dist-packages")
# Attributes that say where or by what an object was made, and caches.
INCIDENTAL = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__static_attributes__"),
    *("_abc_impl", "_sklearn_version"),
}


def identity(estimator: Any) -> str:
    return hashlib.sha256(repr(_describe(estimator, [])).encode()).hexdigest()[:16]


class Parcel:
    """An estimator that is unpickled only on `open`, so that a worker that cannot says why."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._packed = _pack(estimator)

    def __getstate__(self) -> dict[str, Any]:
        return {"_estimator": None, "_packed": self._packed}

    def open(self) -> Any:
        if self._estimator is None:
            self._estimator = cloudpickle.loads(self._packed)
        return self._estimator


def _pack(estimator: Any) -> bytes:
    """A pickle that holds the code of the working folder's modules, which workers may lack."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _working_folder_modules() if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(estimator)
    except Exception as error:
        raise SettingError("learner", f"it cannot be sent to the workers: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _working_folder_modules() -> Iterator[ModuleType]:
    folder = Path.cwd()
    for name, module in list(sys.modules.items()):
        if "." not in name and getattr(module, "__name__", None) == name:
            places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
            if any(place and Path(place).parent == folder for place in places):
                yield module


def _is_library(module_name: str | None) -> bool:
    if module_name in (None, "__main__") or module_name not in sys.modules:
        return False
    file = getattr(sys.modules[module_name], "__file__", None)
    return (
        file is None
        or module_name.startswith("prepablate_engine.")
        or file.startswith(sysconfig.get_path("stdlib"))
        or any(folder in Path(file).parts for folder in LIBRARY_FOLDERS)
    )


def _describe(value: Any, within: list[int]) -> Any:
    """Nested lists of plain values. `within` holds the objects that enclose this one."""
    if value is None or type(value) in (bool, int, float, complex, str, bytes):
        return value
    if id(value) in within:
        return ["enclosing", within.index(id(value))]
    if isinstance(value, set | frozenset):
        return sorted(repr(_describe(item, within)) for item in value)
    inner = [*within, id(value)]
    return [_describe(part, inner) for part in _parts(value)]


def _parts(value: Any) -> list[Any]:
    match value:
        case list() | tuple():
            return list(value)
        case dict():
            return [item for item in value.items() if item[0] not in INCIDENTAL]
        case np.ndarray() if not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        case ModuleType():
            return [value.__name__]
        case type() | FunctionType() if _is_library(value.__module__):
            # Libraries move things between their private modules.
            return [value.__module__.partition("._")[0], value.__qualname__]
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
    with suppress(TypeError):
        reduced = value.__reduce_ex__(4)
        return [reduced] if isinstance(reduced, str) else list(map(_listed, reduced))
    # What cannot be pickled, such as a slot, holds no setting.
    return [type(value)]


def _function_parts(function: FunctionType) -> list[Any]:
    used = sorted(_global_names(function.__code__) & function.__globals__.keys() - {"__file__"})
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        [cell.cell_contents for cell in function.__closure__ or ()],
        [function.__globals__[name] for name in used],
    ]


def _global_names(code: CodeType) -> set[str]:
    names = {each.argval for each in get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    return names.union(*(_global_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def _listed(part: Any) -> Any:
    return list(part) if isinstance(part, Iterator) else part
