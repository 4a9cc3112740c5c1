"""What users see: the commands, the app and the reports."""
