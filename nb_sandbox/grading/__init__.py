"""Scores the variables of a sandbox with a teacher's pytest file, which runs on the host.

``suite`` runs the file against the proxy that ``student`` makes. Only ``scores`` can be imported
without pytest.
"""
