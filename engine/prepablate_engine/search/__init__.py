"""The method: which fits a run needs, and how they rank the sets."""
