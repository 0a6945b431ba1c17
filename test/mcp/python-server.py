"""Serves the same tools with `mcp` or `fastmcp`, at their default settings."""

import sys

from pydantic import BaseModel

package, transport, port = sys.argv[1:]
if package == "mcp":
    from mcp.server.mcpserver import Image, MCPServer as Server
else:
    from fastmcp import FastMCP as Server
    from fastmcp.utilities.types import Image

server = Server("peer")


class Forecast(BaseModel):
    city: str
    degrees: float


@server.tool(annotations={"readOnlyHint": True})
def forecast(city: str) -> Forecast:
    """The weather in a city."""
    return Forecast(city=city, degrees=12.5)


@server.tool()
def successor(number: int) -> int:
    """The next integer."""
    return number + 1


@server.tool()
def chart() -> Image:
    """A picture."""
    return Image(data=b"\x89PNG\r\n\x1a\n\x00\xff", format="png")


@server.tool()
def broken() -> str:
    """Always fails."""
    raise ValueError("No")


server.run(transport=transport, host="127.0.0.1", port=int(port))
