"""``--tests``: the teacher's pytest file, run on the host against proxies of a submission.

pytest can't share a process with itself, and a test can hang in code that nothing interrupts. So
each submission is graded in a process of ours, a grader, which holds its sandbox. ``graders`` is
the command's end of that, and ``grader`` the other. Only the latter's modules import pytest.
"""
