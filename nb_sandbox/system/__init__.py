"""What differs between the systems that the host runs on: Linux, a Mac and Windows.

Code that both ends share can't import this package, and has ``protocol/disk.py`` instead.
"""

import sys as _sys

LINUX = _sys.platform == "linux"
MAC = _sys.platform == "darwin"
WINDOWS = _sys.platform == "win32"
