"""Input past these limits is refused before any fit."""

MIB = 1 << 20

MAX_LINE_BYTES = 16 * MIB
MAX_FILE_BYTES = 4096 * MIB
"""Of one file, after decompression."""
MAX_SETS = 2000
"""In one grouping of one dataset. Backward ablation of n sets takes about n²/2 fits."""
MAX_LABELS = 2000
MAX_FOLDS = 1000
MAX_SENTENCE_TOKENS = 5000
MAX_SENTENCE_CHARACTERS = 50_000
MAX_COLUMNS = 200_000
"""Of a table. Sparse formats may have any number of features."""
MAX_CELLS = 500_000_000
"""Rows times columns, in one Parquet file."""
MAX_SHEET_CELLS = 100_000_000
MAX_WORKBOOK_BYTES = 1024 * MIB
"""Of an xlsx file, after decompression."""
MAX_DENSE_BYTES = 2048 * MIB
"""Of sparse data that is made dense for a classifier that needs it so."""
