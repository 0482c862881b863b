"""The kernel "Python (sandboxed)", in which every cell runs in a sandbox."""
