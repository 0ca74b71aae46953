"""The options that name a language model, for every command that can use one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from landshift.cli.console import tell
from landshift.errors import SettingError
from landshift.extras import require_extra

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

_GROUP = "Using a language model"

PromptChoice = Annotated[
    Literal["refine", "general", "forest", "urban"],
    Parameter(
        group=_GROUP,
        help="refine improves the map's or the captioner's sentence, and is checked against the map. general asks "
        "freely; forest and urban ask in the style of those data sets.",
    ),
]


@Parameter(name="*", group=_GROUP)
@dataclass(frozen=True, kw_only=True)
class LanguageOptions:
    endpoint: str | None = None
    """The base URL of an OpenAI-compatible server, such as http://localhost:11434/v1. Nothing is sent without it."""
    llm: str | None = None
    """The model's name on that server."""
    key_env: str | None = None
    """The environment variable that holds its key. OPENAI_API_KEY is used unasked only for OpenAI's own server."""
    timeout: float = 120
    """Seconds to wait for each reply."""


@contextmanager
def named_endpoint(options: LanguageOptions | None, cache: Path | None = None) -> Iterator["Endpoint | None"]:
    if options is None:
        yield None
        return
    if not (options.endpoint and options.llm):
        raise SettingError("A language model needs both --endpoint, its server's URL, and --llm, its name there.")
    require_extra("agent")
    from landshift.llm.endpoint import Endpoint

    with Endpoint(
        options.endpoint, options.llm, key_env=options.key_env, timeout_s=options.timeout, cache=cache
    ) as endpoint:
        tell(f"Language model: {endpoint.model} at {endpoint.url}")
        yield endpoint
