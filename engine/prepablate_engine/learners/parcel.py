"""How an estimator travels to a worker, with the user's own code that it needs."""

import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from prepablate_engine.learners.identity import contents, is_library, release_of
from prepablate_store.errors import SettingError, UserError

_loaded_at = time.time()


class Parcel:
    """An estimator that is unpickled only on `open`, so that a worker that cannot says why."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        # An import inside one of the user's functions must find the code that the study is of.
        modules = (each for each in contents(estimator) if isinstance(each, ModuleType))
        own = {each.__name__: each for each in modules if not is_library(each.__name__)}
        own.pop("__main__", None)
        self._packed = pack((estimator, own))
        self._releases = _releases_used_by(estimator)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_estimator": None}

    def open(self) -> Any:
        if self._estimator is None:
            for package, release in self._releases.items():
                if (here := release_of(import_module(package).__name__)) != release:
                    raise UserError(
                        f"a worker has {package} {here[0]}, and the engine {release[0]}"
                    )
            self._estimator, own_modules = cloudpickle.loads(self._packed)
            sys.modules.update(own_modules)
        return self._estimator


def _releases_used_by(estimator: Any) -> dict[str, list[str]]:
    """By package. The engine compares the foundations itself, when a worker joins."""
    modules = {
        each.__name__ if isinstance(each, ModuleType) else each.__module__
        for each in contents(estimator)
        if isinstance(each, ModuleType | type | FunctionType)
    }
    packages = {module.partition(".")[0] for module in filter(is_library, modules)}
    return {package: release for package in packages if any(release := release_of(package))}


def pack(value: Any) -> bytes:
    """A pickle that holds the code of the working folder's modules, which workers may lack."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _working_folder_modules() if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise SettingError("learner", f"it cannot be sent to the workers: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def forget_edited_modules() -> None:
    """If the working folder's code has changed, have the next imports load all of it anew.

    An engine can be handed another study long after it imported the user's classifier.
    """
    global _loaded_at
    packages = {module.__name__ for module in _working_folder_modules()} - {"__main__"}
    own = {name: each for name, each in list(sys.modules.items()) if name.split(".")[0] in packages}
    files = (Path(getattr(module, "__file__", None) or "") for module in own.values())
    if any(file.is_file() and file.stat().st_mtime > _loaded_at for file in files):
        _loaded_at = time.time()
        for name in own:
            del sys.modules[name]


def _working_folder_modules() -> Iterator[ModuleType]:
    folder = Path.cwd()
    for name, module in list(sys.modules.items()):
        if "." not in name and getattr(module, "__name__", None) == name:
            places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
            if any(place and Path(place).parent == folder for place in places):
                yield module
