import sys

import pytest

from tests.support import scope

# These frameworks need Python 3.11. On any later one, a missing extra fails the run.
if sys.version_info < (3, 11):
    collect_ignore_glob = ["test_deepagents*", "test_inspect*", "test_mcp*"]


def only_in_a_full_run():
    """For a file whose framework takes seconds to import, which a mark would not save."""
    if scope.only_bubblewrap:
        pytest.skip(f"needs {scope.TIME}", allow_module_level=True)
