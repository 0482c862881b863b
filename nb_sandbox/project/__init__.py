"""The project: a host folder of which a sandbox has a private copy as its /workspace.

``exclusions`` and ``folder`` read the host's side, and ``sync`` and ``mirror`` keep the copy in
step with it. ``review`` picks the sandbox's changes, ``diff`` shows them, and ``apply`` alone
writes to the host's folder. What is dropped instead goes through ``backup``.
"""
