"""From instances with `finder:extractor:value` features to a dataset."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import pairwise
from operator import attrgetter

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prepablate_engine.data.dataset import INSTANCE_SCHEMA, ROLES, Dataset, Grouping, Role
from prepablate_engine.features.choice_sets import describe_choice_set
from prepablate_engine.features.registry import Registry
from prepablate_engine.features.writer import SEPARATOR, FeatureRow
from prepablate_store.errors import InputError, UserError

Hashes = NDArray[np.uint64]

# Phrasal verbs and ill-formed sentences.
NOT_SENSES = ("pv", "x")

_BUILT_IN_RULES = Registry.load()


def row_frame(rows: Iterable[FeatureRow]) -> pl.DataFrame:
    """Rows as `feature_dataset` takes them."""
    names = [field.name for field in fields(FeatureRow)]
    cells = list(map(attrgetter(*names), rows))
    return pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row").with_columns(
        pl.col("features").replace("", None).str.split(SEPARATOR).fill_null([]),
        pl.col("group", "sentence").replace("", None),
    )


def feature_dataset(
    name: str,
    frames: Mapping[Role, pl.DataFrame],
    drop_labels: Collection[str],
    notes: Sequence[str] = (),
    rules: Registry = _BUILT_IN_RULES,
) -> Dataset:
    """A dataset from frames with the fields of `FeatureRow`, and perhaps file, line and details.

    Features that training never saw are ignored.
    """
    parts = [frames[role].with_columns(role=pl.lit(role)) for role in ROLES if role in frames]
    instances = pl.concat(parts, how="diagonal")
    instances = instances.with_columns(labels=pl.col("label").str.extract_all(r"\S+"))
    instances, dropped = _drop_unusable(instances, drop_labels)
    values, columns = _binary_matrix(instances["features"])
    _check_colons(instances, columns)
    # Instances with details were made up from others, and whoever made them has looked for leaks.
    if "details" not in instances:
        _check_leaks(instances, values)
    training = int((instances["role"] == "train").sum())
    seen = np.zeros(len(columns), dtype=bool)
    seen[values.indices[: values.indptr[training]]] = True
    values, columns = values[:, np.flatnonzero(seen)], columns.filter(seen)
    groupings = _groupings(columns)
    return Dataset(
        name,
        "features",
        instances.select(*INSTANCE_SCHEMA, cs.by_name("details", require_all=False)).cast(
            INSTANCE_SCHEMA
        ),
        values,
        columns,
        groupings,
        dropped,
        notes,
        _descriptions(groupings, rules),
    )


def _drop_unusable(
    instances: pl.DataFrame, drop_labels: Collection[str]
) -> tuple[pl.DataFrame, dict[str, int]]:
    unwanted = [label.lower() for label in (*NOT_SENSES, *drop_labels)]
    whole = pl.col("labels").list.join(" ").str.to_lowercase()
    first = pl.col("labels").list.first().str.to_lowercase()
    reason = (
        pl.when(whole == "")
        .then(pl.lit("no label"))
        .when(whole.is_in(unwanted))
        .then("label " + whole)
        .when(first.is_in(unwanted))
        .then("label " + first)
        # An instance with a marked sentence stays, however little the chosen rules find in it.
        # Otherwise fewer rules would be scored on fewer, and easier, instances.
        .when(pl.col("features").list.len() == 0, pl.col("sentence").is_null())
        .then(pl.lit("no features"))
    )
    reasons = instances.select(reason=reason)["reason"]
    dropped = dict(sorted(reasons.drop_nulls().value_counts().iter_rows()))
    return instances.filter(reasons.is_null()) if dropped else instances, dropped


def _binary_matrix(features: pl.Series) -> tuple[csr_array, pl.Series]:
    """Columns are in name order, so the order of features in a line changes nothing."""
    occurrences = features.explode().drop_nulls()
    # Three times as fast as a categorical. A million names collide with odds of 1 in 30 million.
    hashes = occurrences.hash()
    first = hashes.arg_unique()
    first = first.gather(occurrences.gather(first).arg_sort())
    columns = _positions(hashes.gather(first).to_numpy(), hashes.to_numpy())
    row_ends = np.cumsum([0, *features.list.len()], dtype=np.int32)
    for start, end in pairwise(row_ends.tolist()):
        columns[start:end].sort()
    values = csr_array(
        (np.ones(len(columns), dtype=bool), columns, row_ends), shape=(len(features), len(first))
    )
    values.sum_duplicates()
    values.data = values.data.view(np.uint8)
    return values, occurrences.gather(first)


def _positions(distinct: Hashes, hashes: Hashes) -> NDArray[np.int32]:
    """Where each of `hashes` is in `distinct`: by its top bits or, if those clash, by search."""
    bits = len(distinct).bit_length() + 3
    table = np.zeros(1 << bits, dtype=np.int32)
    table[distinct >> (64 - bits)] = np.arange(len(distinct))
    found = table.take((hashes >> (64 - bits)).view(np.int64))
    clashed = np.flatnonzero(distinct.take(found) != hashes)
    losers = np.flatnonzero(table[distinct >> (64 - bits)] != np.arange(len(distinct)))
    losers = losers[distinct[losers].argsort()]
    found[clashed] = losers[distinct[losers].searchsorted(hashes[clashed])]
    return found


def _check_colons(instances: pl.DataFrame, columns: pl.Series) -> None:
    malformed = columns.filter(~columns.str.contains("^[^:]+:[^:]+:"))
    if len(malformed):
        has_malformed = pl.col("features").list.eval(pl.element().is_in(malformed.implode()))
        instance = instances.filter(has_malformed.list.any()).row(0, named=True)
        feature = next(feature for feature in instance["features"] if feature in malformed)
        cause = f"the feature {feature[:80]!r} lacks its two colons, as in finder:extractor:value"
        raise _fault(instance, cause)


def _check_leaks(instances: pl.DataFrame, values: csr_array) -> None:
    """Refuse an instance that would be on both sides of a split."""
    cross_validated = "evaluation" not in instances["role"]
    first_seen: dict[tuple[str, bytes], int] = {}
    for row in instances["identifier"].is_duplicated().arg_true():
        features = values.indices[values.indptr[row] : values.indptr[row + 1]].tobytes()
        earlier = first_seen.setdefault((instances["identifier"][row], features), row)
        role, earlier_role = instances["role"][row], instances["role"][earlier]
        if role != earlier_role or (earlier != row and role == "train" and cross_validated):
            twin = instances.row(earlier, named=True)
            place = f" ({twin['file']}, line {twin['line']})" if "file" in twin else ""
            raise _fault(
                instances.row(row, named=True),
                f"this instance, {twin['identifier']}, is already in the {earlier_role} data"
                f"{place}. Scoring an instance that was trained on is a leak: remove one",
            )


def _fault(instance: Mapping[str, str | int], cause: str) -> UserError:
    if "file" in instance:
        return InputError(str(instance["file"]), cause, int(instance["line"]))
    return UserError(f"Instance {instance['identifier']}: {cause}")


def _groupings(columns: pl.Series) -> dict[str, Grouping]:
    combo = Grouping.from_names(columns.str.extract("^([^:]+:[^:]+):"))
    groupings = {}
    for part, grouping in enumerate(["wfr", "fer"]):
        coarse = Grouping.from_names([name.split(":")[part] for name in combo.sets])
        groupings[grouping] = Grouping(coarse.sets, coarse.set_of_column[combo.set_of_column])
    return groupings | {"combo": combo}


def _descriptions(groupings: Mapping[str, Grouping], rules: Registry) -> dict[tuple[str, str], str]:
    sets = [(name, code) for name, grouping in groupings.items() for code in grouping.sets]
    return {
        each: description
        for each in sets
        if (description := rules.describe(*each) or describe_choice_set(*each))
    }
