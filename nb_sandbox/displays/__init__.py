"""What a sandbox asks to show, made safe for a notebook page and for a terminal.

Jupyter trusts whatever a live kernel outputs, and script in its page can run code on the host. So
nothing is passed on as it came: each kind of output is rebuilt from an allow-list.
"""

from ..protocol.worker_messages import PAGE
from .bundle import Sanitized, sanitize
from .text import TextFilter, plain

__all__ = ["PAGE", "Sanitized", "TextFilter", "plain", "sanitize"]
