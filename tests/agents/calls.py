"""Calls that each framework's scripted model makes."""

FAILURES = [
    (("run_python", {"code": "import ctypes; ctypes.string_at(0)"}), "killed by SIGSEGV"),
    (("run_python", {"code": "1 / 0"}), "ZeroDivisionError"),
    (("run_python", {"code": "while True: pass", "timeout": 0.1}), "Stopped after 0.1 s"),
    (("run_shell", {"command": "exit 3"}), "Exit status 3"),
    (("read_file", {"path": "absent"}), "No such file"),
    (("edit_file", {"path": "/etc/passwd", "old_text": "\t", "new_text": ""}), "nothing was"),
    (("read_job", {"job": 99}), "There is no job 99"),
]
"""Each with what the model is told of it."""

PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.savefig('plot.png')"
