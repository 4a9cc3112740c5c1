"""A consistent view of a store, the same whether it comes from the file or from its owner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from duckdb import DuckDBPyConnection

from prepablate_store.channel import Channel

Row = dict[str, Any]


class Reader(Protocol):
    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run one of the product's own queries. Its values must be JSON's, or timestamps."""


@dataclass(frozen=True)
class Activity:
    """What a live engine is working on. It is never stored."""

    live_studies: list[str] = field(default_factory=list)
    running_runs: list[str] = field(default_factory=list)
    delays: list[str] = field(default_factory=list)
    """Why fits are not coming in, for those who watch."""

    def show_in(self, connection: DuckDBPyConnection) -> None:
        """Let the views' `status` columns say `running` and `queued` on this connection."""
        for name, values in vars(self).items():
            connection.execute(f"SET VARIABLE {name} = ?::VARCHAR[]", [values])

    @classmethod
    def seen_by(cls, reader: Reader) -> Self:
        variables = ", ".join(f"getvariable('{name}') AS {name}" for name in vars(cls()))
        [row] = reader.rows(f"SELECT {variables}")
        return cls(**{name: values or [] for name, values in row.items()})


class ConnectionReader:
    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.connection = connection

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        result = self.connection.execute(sql, parameters)
        columns = [column[0] for column in result.description]
        return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]


class ChannelReader:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self.channel.ask("rows", sql=sql, parameters=parameters)
