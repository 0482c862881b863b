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

pytest.register_assert_rewrite(f"{__name__}.suite")

from .suite import EngineSuite  # noqa: E402

__all__ = ["EngineSuite"]
