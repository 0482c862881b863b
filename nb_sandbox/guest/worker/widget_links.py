"""``jslink`` and ``jsdlink``, kept in Python.

In the browser, a link would copy one widget's text into another's HTML, past the host's checks.
"""

from __future__ import annotations

from typing import Any, Callable

_BOTH_WAYS = {"LinkModel": True, "DirectionalLinkModel": False}


def bind(widget: Any) -> Callable[[], object]:
    """If the widget is a link, keep its ends equal. Return the function that unlinks them."""
    model = widget.get_state("_model_name")["_model_name"]
    if model not in _BOTH_WAYS:
        return lambda: None
    ends = [(widget.source, widget.target)]
    if _BOTH_WAYS[model]:
        ends.append((widget.target, widget.source))
    copying: list[bool] = []
    observers = [(source, _copier(target, copying)) for source, target in ends]
    for (owner, name), copy in observers:
        owner.observe(copy, name)
    observers[0][1]({"new": getattr(*widget.source)})
    return lambda: [owner.unobserve(copy, name) for (owner, name), copy in observers]


def _copier(target: Any, copying: list[bool]) -> Callable[[Any], None]:
    import traitlets

    owner, name = target

    def copy(change: Any) -> None:
        if copying:
            return
        value = change["new"]
        # The browser would show a number in a label.
        is_text = isinstance(owner.traits()[name], traitlets.Unicode) and value is not None
        copying.append(True)
        try:
            owner.set_trait(name, str(value) if is_text else value)
        finally:
            copying.clear()

    return copy
