"""Users' files, whatever they hold: opening them, splitting them into cells, and writing."""
