import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def require():
    """Skip a test whose resource is missing, except in CI, where it must be there."""

    def require(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return require


@pytest.fixture(scope="session")
def shared(require):
    require(SHARED.is_dir(), "needs the SemEval data and expected results in ../shared")
    return SHARED
