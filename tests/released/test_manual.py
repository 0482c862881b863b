"""The examples in the manual of commit 97fe271 still run. Never edit those in ``manual``."""

from pathlib import Path

import pytest

from tests import test_docs
from tests.support import scope

PAGES = sorted(Path(__file__).with_name("manual").glob("*.txt"))
COUNTS = {"README": 4, "agents": 4, "data-science": 9, "engines": 1, "repositories": 1}


def test_the_stored_pages_have_their_examples():
    assert {page.stem: len(test_docs.examples(page)) for page in PAGES} == COUNTS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.needs(scope.TIME)
def test_the_released_examples_of_a_page_run(page, tmp_path, monkeypatch):
    test_docs.test_the_examples_of_a_page_run(page, tmp_path, monkeypatch)
