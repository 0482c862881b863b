"""``%%sandbox`` and ``%sandbox``."""
