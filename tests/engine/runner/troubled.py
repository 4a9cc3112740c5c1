"""A quick classifier whose process hangs or dies when the environment says so.

Trouble comes from the environment and not from parameters, so that it leaves a run's identity be.
"""

import os
import signal
import time
from pathlib import Path

import numpy as np

FITS_BEFORE_GATE = 6


class NearestMean:
    def fit(self, features, labels):
        made = os.environ["FITS_MADE"] = str(int(os.environ.get("FITS_MADE", 0)) + 1)
        while int(made) > FITS_BEFORE_GATE and Path(os.environ.get("GATE", "")).is_file():
            time.sleep(0.02)
        if os.environ.get("FATAL_ROWS") == str(len(labels)):
            os.kill(os.getpid(), signal.SIGKILL)
        self.labels = np.unique(labels)
        self.means = np.array([features[labels == label].mean(axis=0) for label in self.labels])
        return self

    def predict(self, features):
        means = self.means.reshape(len(self.labels), -1)
        return self.labels[(features @ means.T).argmax(axis=1)]
