"""Reports: `build` and `explanation` make one, `model` describes it, and `export` writes it."""
