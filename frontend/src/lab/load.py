"""What an open sidebar runs in a plain kernel, to load the magics as a first %%sandbox would.

Nobody has asked for it, and the notebook's folder may be a stranger's. So that folder is off
``sys.path`` meanwhile. In a kernel that has run no cell it stays off until the kernel next runs
code, since the sidebar's requests import more.
"""

import sys

from IPython import get_ipython

shell = get_ipython()
places = [place for place, folder in enumerate(sys.path) if folder == ""]


def put_back():
    shell.events.unregister("pre_execute", put_back)
    for place in places:
        sys.path.insert(place, "")


shell.events.register("pre_execute", put_back)
sys.path[:] = [folder for folder in sys.path if folder != ""]
try:
    import nb_sandbox

    nb_sandbox.load_ipython_extension(shell)
finally:
    if shell.execution_count > 1:
        put_back()
