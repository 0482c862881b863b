"""Whether nbgrader has started this kernel.

It names each student's notebook as Jupyter does, but nobody is there, and nobody will open that
sandbox again. So nothing is kept of it, and nothing is offered for review.
"""

import os


def is_autograding() -> bool:
    return "NBGRADER_EXECUTION" in os.environ
