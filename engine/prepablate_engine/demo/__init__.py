"""The bundled study: five prepositions, in model-written and model-labelled sentences."""

from pathlib import Path

SENTENCES = Path(__file__).resolve().with_name("sentences.tsv")
FEATURES = SENTENCES.with_name("features")
