"""Which files are read together, as the training and scored instances of one dataset."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from prepablate_engine.data.dataset import ROLES, Role
from prepablate_engine.files.opening import dataset_name, is_part
from prepablate_engine.settings import Inputs
from prepablate_engine.wording import listed
from prepablate_store.errors import InputError, UserError

Files = Mapping[Role, Sequence[Path]]


def pair(files: Files, wanted: Collection[str] | None = None) -> dict[str, Files]:
    """Each dataset's files, by name. Lone files pair whatever their names."""
    datasets: dict[str, dict[Role, list[Path]]] = {}
    for path in files["train"]:
        same_name = datasets.setdefault(dataset_name(path), {"train": []})["train"]
        twins = [other for other in same_name if other.parent == path.parent]
        if twins and not is_part(path):
            cause = f"it and {twins[0].name} would both be dataset {dataset_name(path)!r}"
            raise InputError(path, f"{cause}; rename one")
        same_name.append(path)
    folded = {name.casefold(): name for name in datasets}
    for role, paths in files.items():
        if role == "train" or not paths:
            continue
        lone = len({path.parent if is_part(path) else path for path in paths}) == len(datasets) == 1
        for path in paths:
            name = next(iter(datasets)) if lone else dataset_name(path)
            if match := datasets.get(name) or datasets.get(folded.get(name.casefold(), "")):
                match.setdefault(role, []).append(path)
        if not any(role in dataset for dataset in datasets.values()):
            names = listed(list(map(dataset_name, paths)), 5)
            raise UserError(
                f"No {role} file has the name of a training file, so none pair up. "
                f"Training: {listed(list(datasets), 5)}. {role.title()}: {names}."
            )
    return {name: paths for name, paths in datasets.items() if wanted is None or name in wanted}


def sources(
    files: Files, inputs: Inputs, wanted: Collection[str] | None
) -> Iterator[tuple[str, list[tuple[Role, Path]]]]:
    """The files that are read together, under their dataset's name or the start of their names."""
    paired = pair(files, None if inputs.dataset_column else wanted)
    for name, paths in paired.items():
        by_role = [(role, path) for role in ROLES for path in paths.get(role, ())]
        first_role: dict[Path, Role] = {}
        for role, path in by_role:
            if (other := first_role.setdefault(path.resolve(), role)) != role:
                raise InputError(path, f"it is given as both {other} and {role} data: a leak")
        if inputs.dataset_column:
            name = f"{name}-" if len(paired) > 1 else ""
        yield name, by_role
