"""The engine process: it schedules fits on workers, and commits what they return."""
