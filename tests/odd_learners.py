"""Classifiers that misbehave on cue. The cue is a file, so that their code can stay the same."""

import os
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Cued(GaussianNB):
    """While `folder` holds a file with a cue's name, fits on `width` columns follow that cue."""

    def __init__(self, folder=None, width=None):
        super().__init__()
        self.folder = folder
        self.width = width

    def fit(self, X, y):
        super().fit(X, y)
        folder = Path(self.folder)
        with (folder / "fits").open("a") as fits:
            fits.write(".")
        if X.shape[1] == self.width:
            if (folder / "raise").exists():
                raise ArithmeticError("no luck today")
            if (folder / "nan").exists():
                self.theta_[:] = float("nan")
            if (folder / "interrupt").exists():
                raise KeyboardInterrupt
            while (folder / "hang").exists():
                (folder / f"{os.getpid()}.hanging").touch()
                time.sleep(0.05)
        return self


def fits_made(folder):
    return (folder / "fits").stat().st_size


def hanging(folder):
    return [int(file.stem) for file in folder.glob("*.hanging")]
