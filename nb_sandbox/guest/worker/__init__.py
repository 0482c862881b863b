"""The long-lived Python process in which cells run."""
