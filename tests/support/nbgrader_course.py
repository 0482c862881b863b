"""A course in nbgrader's layout, for its recipe's test and for the benchmark."""

import contextlib
import sqlite3
import subprocess
import sys

import nbformat
from nbformat import v4

_SCORES = """
SELECT assignment.student_id, SUM(grade.auto_score) FROM grade
JOIN submitted_notebook AS notebook ON notebook.id = grade.notebook_id
JOIN submitted_assignment AS assignment ON assignment.id = notebook.assignment_id
GROUP BY assignment.student_id
"""


def notebook(solution, tests):
    """``tests`` maps a name to its code and its points."""

    def cell(name, source, **more):
        flags = {"grade": False, "solution": False, "locked": False, "task": False}
        about = {"schema_version": 3, "grade_id": name, **flags, **more}
        return v4.new_code_cell(source, metadata={"nbgrader": about})

    cells = [cell("answer", solution, solution=True)]
    cells += [cell(n, code, grade=True, locked=True, points=p) for n, (code, p) in tests.items()]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def nbgrader(course, *words, env=None):
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *words],
        cwd=course,
        env=env,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])


def create(course, tests, solutions):
    """Make the assignment ps1, with a submission for each student's solution."""
    template = "### BEGIN SOLUTION\npass\n### END SOLUTION"
    files = {"source/ps1": template}
    files |= {f"submitted/{student}/ps1": code for student, code in solutions.items()}
    for folder, code in files.items():
        (course / folder).mkdir(parents=True)
        (course / folder / "hw.ipynb").write_text(notebook(code, tests))
    # In this process, as the command spends seconds on its imports.
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory

    GenerateAssignment(coursedir=CourseDirectory(root=str(course), assignment_id="ps1")).start()


def scores(course):
    with contextlib.closing(sqlite3.connect(course / "gradebook.db")) as database:
        return dict(database.execute(_SCORES))
