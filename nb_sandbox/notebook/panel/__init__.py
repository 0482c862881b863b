"""The kernel's side of the panel, the sidebar and the cells' buttons. The view is in frontend/.

A view talks to a ``PanelSession`` in JSON: over a widget's comm, or through ``service`` and the
Jupyter server, which works while a cell runs.
"""
