"""The grouping `sets` for sentences: a file's own groups of finders and extractors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from prepablate_engine.data.dataset import Dataset, Grouping
from prepablate_engine.data.sets import ColumnRules, read_sets
from prepablate_engine.files.names import Names
from prepablate_engine.settings import Inputs


def with_named_sets(
    datasets: Iterable[Dataset], inputs: Inputs, *, whole: bool
) -> Iterator[Dataset]:
    """The file's members are the sets of `combo`, or patterns of them such as `h:*` and `*:pos`.

    If the datasets are the `whole` study, a member that none of them has is refused.
    """
    # A name without a colon is a word finder's.
    sets = {
        name: [member if ":" in member else f"{member}:*" for member in members]
        for name, members in read_sets(Path(str(inputs.sets))).items()
    }
    rules = ColumnRules(replace(inputs, sets=None, by=("sets",)), sets)
    described = {("sets", name): ", ".join(members) for name, members in sets.items()}
    for dataset in datasets:
        pairs = dataset.groupings["combo"]
        found, notes = rules.groupings(Names(pairs.sets), range(len(pairs.sets)), pool_others=True)
        grouping = Grouping(found["sets"].sets, found["sets"].set_of_column[pairs.set_of_column])
        yield replace(
            dataset,
            groupings={**(dataset.groupings if inputs.by else {}), "sets": grouping},
            descriptions={**dataset.descriptions, **described},
            notes=[*dataset.notes, *notes],
        )
    if whole:
        rules.require_matches()
