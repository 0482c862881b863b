"""Installed by nb-sandbox, so that %%sandbox needs no %load_ext. It imports nothing until then.

An upgrade replaces this file. Your own settings go in ~/.ipython/profile_default/ipython_config.py.
"""

c = get_config()  # noqa: F821

# Updated, not assigned, so that it adds to whatever other config files say.
c.MagicsManager.lazy_magics.update({"sandbox": "nb_sandbox", "nb_sandbox": "nb_sandbox"})
