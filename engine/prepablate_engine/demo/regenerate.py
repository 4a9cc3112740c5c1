"""Rebuilds the demo's features from its sentences, which needs WordNet and spaCy:

python -m prepablate_engine.demo.regenerate
"""

from pathlib import Path

from prepablate_engine.demo import FEATURES, SENTENCES
from prepablate_engine.features.export import export_features
from prepablate_engine.files.opening import zstd
from prepablate_engine.settings import Extraction


def regenerate(out: Path) -> None:
    export_features([SENTENCES], out, Extraction(), force=True)
    # Slower than `extract --compress`, but smaller, and these files ship with every install.
    for plain in out.glob("*.feats"):
        plain.with_suffix(".feats.zst").write_bytes(zstd.compress(plain.read_bytes(), level=19))
        plain.unlink()


if __name__ == "__main__":
    regenerate(FEATURES)
