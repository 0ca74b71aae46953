"""`landshift mcp`."""

from pathlib import Path

from landshift.cli.chat import OutputFolder
from landshift.extras import require_extra


def mcp(folder: Path = Path(), /, *, out: OutputFolder = None) -> None:
    """Offer the chat's tools to an MCP client, on standard input and output.

    Args:
        folder: All that the tools can reach.
    """
    require_extra("agent")
    from landshift.agent.server import serve
    from landshift.agent.session import Session
    from landshift.agent.workspace import Workspace

    serve(Session(Workspace(folder, out)))
