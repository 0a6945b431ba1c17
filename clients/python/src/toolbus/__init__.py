"""Conversations with Toolbus, and plain functions as tools."""

from .client import Toolbus, connect
from .errors import SignatureError, ToolbusError, ToolError, TurnError
from .etags import etag_of
from .events import Event
from .files import File
from .sequence import Generation, Sequence
from .tools import Context, Tool, tool
from .webhooks import verify_webhook
from .worker import Worker

__all__ = [
    "Context",
    "Event",
    "File",
    "Generation",
    "Sequence",
    "SignatureError",
    "Tool",
    "ToolError",
    "Toolbus",
    "ToolbusError",
    "TurnError",
    "Worker",
    "connect",
    "etag_of",
    "tool",
    "verify_webhook",
]
