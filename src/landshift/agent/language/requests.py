"""The tool calls in a reply, in each of the shapes that servers send them."""

import json
import re
import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landshift.llm.endpoint import Reply

_LONGEST_SEARCHED = 10_000


@dataclass(frozen=True)
class Request:
    id: str
    name: str
    arguments: dict[str, Any] | None
    """None if they are no JSON object."""

    def as_sent(self) -> dict[str, Any]:
        """In the standard shape, since servers refuse their own oddities when these come back."""
        function = {"name": self.name or "unnamed", "arguments": json.dumps(self.arguments or {})}
        return {"id": self.id, "type": "function", "function": function}


def requests_in(reply: "Reply") -> list[Request]:
    found: list[Request] = []
    for call in reply.tool_calls or _written_out(reply.content or ""):
        function = call["function"] if isinstance(call.get("function"), dict) else call
        given = call.get("id")
        usable = isinstance(given, str) and given and all(given != earlier.id for earlier in found)
        arguments = _parsed(function.get("arguments", function.get("parameters")))
        found.append(
            Request(str(given) if usable else uuid.uuid4().hex[:9], str(function.get("name") or ""), arguments)
        )
    return found


def _parsed(arguments: Any) -> dict[str, Any] | None:
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) and arguments.strip() else arguments or {}
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _written_out(text: str) -> list[dict[str, Any]]:
    """Calls that came as text: as JSON, perhaps in tags or a code block; or as the examples show them."""
    text, calls, end = text[:_LONGEST_SEARCHED], [], 0
    for start in re.finditer(r"(?:(?m:^|; )(?P<name>[a-z_]+) ?)?(?P<brace>\{)", text):
        if start.start("brace") < end:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, start.start("brace"))
        except (ValueError, RecursionError):
            continue
        if "name" in value or "function" in value:
            calls.append(value)
        # With an arrow, the model is reciting the examples.
        elif start["name"] and " -> " not in text:
            calls.append({"name": start["name"], "arguments": value})
    return calls
