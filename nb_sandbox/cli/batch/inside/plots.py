"""A matplotlib backend for scripts. ``show`` saves each figure beside this file, for the copy."""

import importlib
import os
from typing import BinaryIO

FigureCanvas = importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg


def show(*args: object, **kwargs: object) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    for number in pyplot.get_fignums():
        with _next_file() as file:
            pyplot.figure(number).savefig(file, format="png", bbox_inches="tight")
    pyplot.close("all")


def _next_file() -> BinaryIO:
    """Several processes of a script may draw, so a number goes to whichever creates its file."""
    number = 0
    while True:
        try:
            return open(os.path.join(os.path.dirname(__file__), f"{number}.png"), "xb")
        except FileExistsError:
            number += 1
