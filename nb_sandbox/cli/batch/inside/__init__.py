"""Programs that are sent into a sandbox as text. They need only the library of Python 3.8."""

from importlib import resources


def source(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.py").read_text("utf-8")
