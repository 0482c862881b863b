"""A matplotlib backend for scripts. ``show`` saves each figure beside this file, for the copy."""

import importlib
import os
import time

FigureCanvas = importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg


def show(*args: object, **kwargs: object) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    for number in pyplot.get_fignums():
        path = os.path.join(os.path.dirname(__file__), f"{time.time_ns()}-{number:06}.png")
        pyplot.figure(number).savefig(path, format="png", bbox_inches="tight")
    pyplot.close("all")
