"""Values as bytes, for both ends of the pipe. Pickle goes into a sandbox, never out.

A value is a tree of nodes (`nodes`) in a stream (`stream`). Scalars and built-in containers are
nodes of their own, or are packed many to a node (`columns`). Anything else is a record: a kind and
some parts, from which that kind's builder makes the value after checking them. `families` finds the
module for a type or a kind, and imports it only then.
"""

from .decoder import decode
from .encoder import encode
from .nodes import Malformed, Unsendable

__all__ = ["Malformed", "Unsendable", "decode", "encode"]
