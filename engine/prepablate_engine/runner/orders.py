"""What an engine can be told to do. Orders travel between processes as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from prepablate_engine.declaration import Group, setting
from prepablate_engine.settings import Request


@dataclass(frozen=True)
class Resume:
    study: str | None = None
    """`None` means every study that has not finished."""
    allow_code: bool = False
    """Run the rule files and learner that a study names, whoever started it."""


@dataclass(frozen=True)
class Series:
    """Several studies that are checked, stored and started together."""

    requests: tuple[Request, ...]


@dataclass(frozen=True)
class Score:
    """Subsets to fit on a stored study's own instances and folds."""

    subsets: Sequence[str]
    """Each is names or patterns of sets, with commas between them."""
    study: str | None = None
    by: str | None = None
    allow_code: bool = False


Order = Request | Series | Resume | Score


@dataclass(frozen=True)
class Workers:
    """Where fits are made. This never changes a result."""

    jobs: int | None = setting(
        None,
        Group.RUNNING,
        "Worker processes",
        "How many processes make fits.",
        unset="what cores and memory allow",
        bounds=(1, 1024),
    )
    scheduler: str | None = setting(
        None,
        Group.RUNNING,
        "Dask scheduler",
        "Fit on the workers of this Dask scheduler.",
        metavar="ADDRESS",
    )


def requests_in(order: Order) -> Sequence[Request]:
    """The studies that it starts from files."""
    if isinstance(order, Series):
        return order.requests
    return [order] if isinstance(order, Request) else []


def order_to_json(order: Order) -> str:
    return order.to_json() if isinstance(order, Request) else json.dumps(asdict(order))


def order_from_json(text: str) -> Order:
    fields = json.loads(text)
    if "requests" in fields:
        return Series(tuple(Request.from_json(json.dumps(each)) for each in fields["requests"]))
    if "subsets" in fields:
        return Score(**fields)
    return Request.from_json(text) if "inputs" in fields else Resume(**fields)
