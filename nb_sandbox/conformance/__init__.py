"""The tests that every engine must pass. They need pytest.

Subclass ``EngineSuite`` in a test file, with a class-scoped fixture ``settings`` that gives the
settings which select the engine::

    class TestMyEngine(EngineSuite):
        @pytest.fixture(scope="class")
        @classmethod
        def settings(cls):
            return {"engine": "mine"}
"""

import pytest

pytest.register_assert_rewrite(f"{__name__}.isolation", f"{__name__}.limits", f"{__name__}.life")

from .isolation import IsolationTests  # noqa: E402
from .life import LifecycleTests  # noqa: E402
from .limits import LimitTests  # noqa: E402

__all__ = ["EngineSuite"]


class EngineSuite(IsolationTests, LimitTests, LifecycleTests):
    """An engine may lack a protection if it says so, but may not claim one that fails."""
