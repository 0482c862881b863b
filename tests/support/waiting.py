import time


def until(condition, seconds=30):
    """Poll until `condition()` is true, and return its value. Fails the test at the deadline."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return value
