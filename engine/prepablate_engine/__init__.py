"""The engine: inputs, features, learners, ablation and the process that runs them."""
