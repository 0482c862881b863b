"""Installed by nb-sandbox, so that %%sandbox needs no %load_ext. Other kernels load none of it.

An upgrade replaces this file. Your own settings go in ~/.ipython/profile_default/ipython_config.py.
"""

c = get_config()  # noqa: F821

# Updated, not assigned, so that it adds to whatever other config files say.
c.MagicsManager.lazy_magics.update({"sandbox": "nb_sandbox", "nb_sandbox": "nb_sandbox"})


def _nb_sandbox_remind(config):
    """If %sandbox on ended with this notebook's last kernel, load what warns of that."""
    import hashlib
    import os

    import platformdirs

    state = os.environ.get("NB_SANDBOX_STATE_DIR") or "auto"
    if state == "auto":
        state = platformdirs.user_data_dir("nb-sandbox", appauthor=False)
    name = hashlib.sha256(os.fsencode(os.environ.get("JPY_SESSION_NAME", ""))).hexdigest()
    if os.path.isfile(os.path.join(os.path.expanduser(state), "left-on", name)):
        config.IPKernelApp.extra_extensions.append("nb_sandbox.notebook.magics.reminder")


try:  # noqa: SIM105
    _nb_sandbox_remind(get_config())  # noqa: F821
except Exception:
    pass
