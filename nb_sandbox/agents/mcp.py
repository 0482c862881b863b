"""An MCP server on stdin and stdout, with the tools of one sandbox: ``nb-sandbox mcp``."""

from __future__ import annotations

import asyncio
import logging
import threading
from importlib.metadata import version
from typing import Any

from ..api.sandbox import Sandbox
from ..errors import SandboxError
from ..notices import Wording
from ..system.cancellation import Scope
from . import needing
from .tools import Reply, Tools
from .tools.signatures import READ_ONLY

with needing("mcp"):
    import mcp_types as types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.shared.exceptions import MCPError

__all__ = ["serve"]

_log = logging.getLogger("nb_sandbox")


def serve(box: Sandbox, wording: Wording | None = None, **options: Any) -> None:
    """Serve until the client hangs up, then stop the sandbox.

    ``options`` are those of ``Sandbox.tools``. ``wording`` is how the user changes a setting.
    """
    scope, wording = Scope(), wording or Wording()
    if box.policy.recover == "auto":
        box.configure(recover=True)
    tools = box.tools(**{"show": False, "turns": True, **options}, wording=wording)

    def start() -> None:
        try:
            scope.run(box.start)
        except SandboxError as error:
            if not scope.cancelled:
                _log.warning("%s", error.worded(wording))

    # Clients allow little time for the handshake, and a first start may build an environment.
    starting = threading.Thread(target=start, name="nb-sandbox start", daemon=True)
    starting.start()
    try:
        asyncio.run(_run(_server(tools, wording)))
    finally:
        scope.cancel()
        starting.join()
        box.stop()


async def _run(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server(tools: Tools, wording: Wording) -> Server[Any]:
    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=each["name"],
                description=each["description"],
                input_schema=each["parameters"],
                annotations=types.ToolAnnotations(read_only_hint=each["name"] in READ_ONLY),
            )
            for each in tools.schemas()
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: object, request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            reply = await tools.acall(request.name, request.arguments)
            # Some clients end a run after two errors, so code that fails is an ordinary result.
            is_error = reply.is_invalid
        except SandboxError as error:
            # Clients hide a server's stderr, so this is how the user hears of a missing engine.
            reply, is_error = Reply(error.worded(wording)), True
        if reply.is_invalid and all(each["name"] != request.name for each in tools.schemas()):
            raise MCPError(types.INVALID_PARAMS, reply.text)
        images = [types.ImageContent(data=i.data, mime_type=i.mime_type) for i in reply.images]
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text), *images], is_error=is_error
        )

    return Server(
        "nb-sandbox",
        version=version("nb-sandbox"),
        instructions="These tools share one isolated Linux sandbox.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
