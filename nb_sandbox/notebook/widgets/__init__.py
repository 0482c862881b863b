"""A sandbox's ipywidgets on the page.

Each widget that is shown has a *mirror* on the host, which holds only checked state. The page talks
to the mirror, and never to the sandbox.
"""
