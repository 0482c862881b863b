"""The fuzz targets, on seeded input."""

import random

import pytest

from tests.fuzz import link, tree


@pytest.mark.parametrize(("target", "count"), [(link, 600), (tree, 500)], ids=["link", "tree"])
def test_the_host_withstands_whatever_a_guest_sends(target, count):
    source = random.Random(0)
    for _ in range(count):
        target.check(source.randbytes(200))
