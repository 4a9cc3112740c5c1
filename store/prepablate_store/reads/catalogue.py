"""What there is to query: the views with their columns, and queries to start from."""

from dataclasses import dataclass
from functools import cache
from textwrap import dedent

from prepablate_store.reader import ConnectionReader
from prepablate_store.schema import create_schema, new_connection

MAIN_VIEWS = ["studies", "runs", "fits", "removals", "ranking"]


@dataclass(frozen=True)
class ViewColumn:
    name: str
    data_type: str
    comment: str


@dataclass(frozen=True)
class View:
    name: str
    comment: str
    columns: list[ViewColumn]

    @property
    def query(self) -> str:
        return f"SELECT * FROM {self.name}"


@cache
def list_views() -> list[View]:
    """The code's own views, whatever a store defines. The main ones come first."""
    connection = new_connection()
    create_schema(connection)
    rows = ConnectionReader(connection).rows(
        """
        SELECT view_name, v.comment, list({
            name: column_name, data_type: data_type, comment: coalesce(c.comment, '')
        } ORDER BY column_index) AS columns
        FROM duckdb_views() v JOIN duckdb_columns() c ON c.table_oid = v.view_oid
        WHERE v.database_name = current_database() AND v.comment IS NOT NULL
        GROUP BY view_name, v.comment ORDER BY list_position(?, view_name), view_name
        """,
        [MAIN_VIEWS],
    )
    return [
        View(row["view_name"], row["comment"], [ViewColumn(**each) for each in row["columns"]])
        for row in rows
    ]


_EXAMPLES = {
    "Top sets": """
        SELECT study, grouping, feature_set, description, mean_rank, loo_change
        FROM ranking
        QUALIFY rank() OVER (PARTITION BY study, grouping ORDER BY mean_rank) <= 5
        ORDER BY study, grouping, mean_rank
    """,
    "Ranks by dataset": """
        PIVOT removals ON dataset USING avg(rank)
        GROUP BY study, grouping, feature_set
        ORDER BY study, grouping, feature_set
    """,
    "Deciding rules": """
        SELECT study, grouping, decided_by, count(*) AS removals
        FROM removals
        GROUP BY ALL ORDER BY study, grouping, removals DESC
    """,
    "Best set alone": """
        SELECT study, dataset, grouping,
            arg_max(feature_set, score) AS best_set, max(score) AS only_score
        FROM fits WHERE phase = 'only'
        GROUP BY ALL ORDER BY ALL
    """,
    "Common mistakes": """
        SELECT study, dataset, grouping, gold[1] AS label, predicted, count(*) AS times
        FROM predictions
        WHERE phase = 'reference' AND NOT holdout AND NOT is_correct
        GROUP BY ALL ORDER BY times DESC
    """,
    "Slowest runs": """
        SELECT study, dataset, grouping, status, fits_done, seconds
        FROM runs ORDER BY seconds DESC
    """,
}
EXAMPLES = {title: dedent(query).strip() for title, query in _EXAMPLES.items()}
