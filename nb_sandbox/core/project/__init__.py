"""The project: a host folder of which a sandbox has a private copy as its /workspace.

``exclusions`` and ``folder`` read the host's side, and ``mirror`` keeps the copy in step with it.
``diff`` shows the sandbox's changes, and ``apply`` alone writes to the host's folder.
"""
