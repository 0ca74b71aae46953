"""The typed tools, shared by both planners, MCP and the web app."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from landshift.agent.session import Session
from landshift.agent.tools.areas import Area, Unobserved
from landshift.agent.tools.breakdown import Breakdown
from landshift.agent.tools.drawing import Draw
from landshift.agent.tools.exporting import Export
from landshift.agent.tools.mapping import Compare, Detect, PointQuery
from landshift.agent.tools.opening import Assume, Files, Inspect, Open
from landshift.agent.tools.regions import AtPoint, Regions
from landshift.agent.tools.statistics import Interpret, PatchStatistics
from landshift.agent.tools.telling import About, Caption
from landshift.agent.tools.tool import Outcome, Tool
from landshift.errors import SettingError

__all__ = ["TOOLS", "Outcome", "Tool", "call"]

_EVERY: tuple[type[Tool], ...] = (
    *(Files, Open, Inspect, Detect, PointQuery, Assume, About, Caption),
    *(Area, Unobserved, Breakdown, Regions, AtPoint, PatchStatistics, Interpret),
    *(Compare, Draw, Export),
)
TOOLS = {tool.name: tool for tool in _EVERY}


def call(session: Session, name: str, arguments: Mapping[str, Any]) -> Outcome:
    """Check the arguments, and run a tool.

    Raises:
        LandshiftError: with a message that a person or a model can act on.
    """
    if name not in TOOLS:
        raise SettingError(f"There is no tool {name[:60]!r}. The tools are {', '.join(TOOLS)}.")
    try:
        # Models often fill the arguments that they do not need with null.
        tool = TOOLS[name].model_validate({key: value for key, value in arguments.items() if value is not None})
        with session.lock:
            return tool.run(session)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))[:60]}: {fault['msg']}" for fault in error.errors()[:3])
        raise SettingError(f"{name} cannot take that ({'; '.join(faults)}).") from error
