"""The DuckDB store: its schema, its one writer, and reads that work during a run."""

DEFAULT_PATH = "prepablate.duckdb"
