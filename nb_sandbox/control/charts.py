"""What a page or an export needs from the host to draw charts."""

from ..config.policy import user_state_dir
from ..packages import cache, chart_libraries


def library(name: str) -> str:
    """Return the script of ``plotly`` or ``vega``. The first call may download it."""
    folder = cache.tools_folder(str(user_state_dir()))
    return chart_libraries.script(name, folder).read_text(encoding="utf-8")
