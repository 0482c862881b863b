"""The front ends for Jupyter: the magics, the panel and the sandboxed kernel."""
