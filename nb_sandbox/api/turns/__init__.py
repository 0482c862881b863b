"""Turns: a point to go back to, made of a pinned standby, kept files and a load of what differs."""
