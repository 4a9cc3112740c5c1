"""A classifier that a test lets through fit by fit, so that no test races an engine."""

import time
from pathlib import Path

from sklearn.naive_bayes import BernoulliNB


class Gated(BernoulliNB):
    """Fits while the file `gate` holds a number above that of its process's fits so far."""

    fits = 0

    def __init__(self, gate=None):
        super().__init__()
        self.gate = gate

    def fit(self, X, y):
        while Gated.fits >= int(Path(self.gate).read_text() or 0):
            time.sleep(0.02)
        Gated.fits += 1
        return super().fit(X, y)
