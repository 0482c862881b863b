"""The hidden tests of hw.ipynb. From this folder, grade the class with:

nb-sandbox run submissions --per-student --tests tests.py --test-timeout 5
"""

import pytest


@pytest.mark.points(3)
def test_area(student):
    assert student.area(2) == pytest.approx(12.57, 0.01), "Square the radius."


def test_negative_radius(student):
    with pytest.raises(ValueError):
        student.area(-1)


@pytest.mark.parametrize(("n", "expected"), [(1, False), (7919, True)])
def test_is_prime(student, n, expected):
    assert student.is_prime(n) == expected, "Check very small and large numbers."


@pytest.mark.points(2)
def test_evens(student):
    assert student.evens([3, 4, 7, 10]) == [4, 10]
    assert student.evens([1]) == [], "What if no number is even?"
