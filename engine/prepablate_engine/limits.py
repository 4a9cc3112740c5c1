"""Input past these limits is refused before any fit."""

MIB = 1 << 20

MAX_LINE_BYTES = 16 * MIB
MAX_FILE_BYTES = 4096 * MIB
"""Of one file, after decompression."""
MAX_SETS = 2000
"""In one grouping of one dataset. Backward ablation of n sets takes about n²/2 fits."""
MAX_LABELS = 2000
MAX_SENTENCE_TOKENS = 5000
MAX_SENTENCE_CHARACTERS = 50_000
