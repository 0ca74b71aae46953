"""`landshift chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.language import LanguageOptions, named_endpoint
from landshift.cli.options import AsJson, ModelSettings, ReadingOptions, parse_assignments
from landshift.errors import EndpointError, LandshiftError, SettingError
from landshift.llm.text import printable

if TYPE_CHECKING:
    from landshift.agent.conversation import Conversation
    from landshift.agent.turn import Turn

OutputFolder = Annotated[
    Path | None,
    Parameter(name=["--out", "-o"], help="Where new maps, pictures and exports go; by default landshift-output."),
]
_Mapping = Annotated[str | None, Parameter(group="Mapping two images")]
_LEAVING = ("quit", "exit", "bye", "/quit", "/exit")


def chat(
    before: str,
    after: str | None = None,
    /,
    *,
    ask: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    transcript: Path | None = None,
    folder: Path | None = None,
    out: OutputFolder = None,
    zones: str | None = None,
    zone_field: str | None = None,
    model: _Mapping = None,
    threshold: Annotated[float | None, Parameter(group="Mapping two images")] = None,
    min_area: Annotated[float | None, Parameter(group="Mapping two images")] = None,
    settings: ModelSettings = (),
    aoi: _Mapping = None,
    within: _Mapping = None,
    reading: ReadingOptions | None = None,
    language: LanguageOptions | None = None,
    send_images: Annotated[bool, Parameter(group="Using a language model")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask about the change in your own words. Every figure is measured; no language model is needed.

    Args:
        before: A folder that `landshift detect` wrote; or the earlier image.
        after: The later image.
        ask: Answer this one question, and leave.
        transcript: Keep the conversation in this new Markdown file. In a conversation, /save does so too.
        folder: All that questions can reach. By default the current folder if it holds BEFORE, else the one that does.
        zones: Polygons that questions can name.
        zone_field: The field that names the zones.
        model: As for detect.
        threshold: The score, from 0 to 1, at which a pixel counts as changed.
        min_area: Hectares; smaller patches count as unchanged.
        aoi: Polygons: map only the ground inside them.
        within: A baseline forest map. Vegetation loss inside it is forest loss.
        send_images: Let the language model see both dates when it is asked to refine a caption.
    """
    from landshift.agent.conversation import Conversation
    from landshift.agent.session import Session
    from landshift.agent.workspace import OUTPUT_FOLDER, Workspace
    from landshift.agent.zoning import Zoning
    from landshift.imagery.areas import open_features

    if as_json and ask is None:
        raise SettingError("--json is for one question. Give it with --ask.")
    if send_images and language is None:
        raise SettingError("--send-images is for a language model. Name one with --endpoint and --llm.")
    if transcript and (transcript.exists() or transcript.is_symlink()):
        raise SettingError(f"{transcript} already exists. Choose another name for --transcript.")
    first, read = Path(before).expanduser().resolve(), asdict(reading or ReadingOptions())
    folder = folder or (Path.cwd() if first.is_relative_to(Path.cwd()) or not first.exists() else first.parent)
    mapping: dict[str, Any] = {
        "model": model,
        "threshold": threshold,
        "min_area": min_area,
        "aoi": aoi,
        "within": within,
    }
    mapping |= {"set": parse_assignments(settings)}
    with named_endpoint(language) as endpoint:
        workspace = Workspace(folder, out or OUTPUT_FOLDER, also=[first] * (after is None))
        session = Session(workspace, endpoint=endpoint, sends_images=send_images)
        if after is not None:
            session.use_pair(before, after, typed_by_user=True, zones=zones, zone_field=zone_field, **mapping, **read)
            session.pair().check()
        elif first.is_file():
            raise SettingError(f"{before} is one file. Give the later image too, or a result folder alone.")
        elif any(value for name, value in (mapping | read).items() if name != "pixel_size"):
            raise SettingError(f"The map in {before} is already made. To make it another way, give both images.")
        elif zone_field and not zones:
            raise SettingError("--zone-field names a field of the file that --zones gives. Give both.")
        else:
            session.use_result(workspace.result(first))
            zoning = Zoning.of_features(open_features(zones), zone_field) if zones else None
            session.assume(zoning=zoning, pixel_size_m=read["pixel_size"])
        _converse(Conversation(session), ask, transcript, as_json)


def _converse(conversation: "Conversation", ask: str | None, transcript: Path | None, as_json: bool) -> None:
    from landshift.results.staging import write_whole

    session, warned = conversation.session, set()
    for question in _typed(conversation) if ask is None else [ask]:
        try:
            with progress_bars() as session.progress:
                turn = conversation.ask(question)
        except (EndpointError, KeyboardInterrupt) as error:
            if ask is not None:
                raise
            tell(f"Error: {error}" if str(error) else "Stopped.")
            continue
        for warning in session.result.summary.warnings if session.result else ():
            if warning not in warned and warning not in turn.answer:
                tell(f"Warning: {printable(warning)}")
            warned.add(warning)
        _show(turn, as_json)
        if transcript:
            write_whole(transcript, conversation.transcript())


def _typed(conversation: "Conversation") -> Iterator[str]:
    from landshift.results.staging import write_whole

    if prompt := "> " * sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  # gives input() its history and editing

        tell("Ask about the change. Type help for examples, /save to keep the conversation, and quit to leave.")
    while True:
        try:
            line = input(prompt).strip()
        except (EOFError, KeyboardInterrupt):
            return
        command, _, name = line.partition(" ")
        if line.lower() in _LEAVING:
            return
        if command == "/save":
            try:
                write_whole(
                    path := conversation.session.workspace.new_path(name or "chat.md"), conversation.transcript()
                )
                tell(f"Saved {path}")
            except LandshiftError as error:
                tell(f"Error: {error}")
        elif line:
            yield line


def _show(turn: "Turn", as_json: bool) -> None:
    if as_json:
        calls = [{"tool": call.tool, "arguments": call.arguments} for call in turn.calls]
        print_json(
            {"answer": turn.answer, "calls": calls, "files": list(map(str, turn.files)), "declined": turn.declined}
        )
        return
    for call in turn.calls:
        tell(f"  [{call}]")
    say(turn.answer)
