"""The form that starts a study."""
