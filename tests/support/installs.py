"""This checkout as a user installs it, with no extras, beside programs that tests would disturb."""

import sys
from contextlib import contextmanager

from . import conda, scope
from .pythons import CHECKOUT
from .rootfs import SCRATCH, locked, run


@contextmanager
def installed(name, *requirements):
    """Yield the Python of an environment that is kept between runs."""
    scope.needs("packages from the index")
    prefix = SCRATCH / f"install-{name}"
    with locked(prefix.name):
        options = ("--quiet", "--allow-existing", "--python", sys.executable)
        run(sys.executable, "-m", "uv", "venv", *options, prefix)
        python = prefix / "bin" / "python"
        conda.install(python, "--exact", "--reinstall-package=nb-sandbox", CHECKOUT, *requirements)
        # As in scripts/test.
        run(sys.executable, "-m", "uv", "pip", "uninstall", "--python", python, "rfc3987-syntax")
        yield python


def plain_install():
    """With no anywidget. Jupytext is in it to save an install, so turn it off if need be."""
    return installed("plain", "notebook", "jupytext")
