"""Statistics over a study's stored fits."""
