"""A dialog for choosing something in the opened folder."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nicegui import html, ui

from landshift.agent.workspace import Workspace
from landshift.bundles.bundle import CARD_FILE
from landshift.datasets.listing import POLYGON_SUFFIXES, RASTER_SUFFIXES, is_result
from landshift.web.pages.frame import button, icon_button
from landshift.web.routes import size_in_words

_MOST_LISTED = 200


@dataclass(frozen=True)
class Sought:
    suffixes: tuple[str, ...] = ()
    is_one: Callable[[Path], bool] = lambda _: False
    """Whether a folder is itself such a thing, so that a click takes it."""
    any_folder: bool = False


IMAGE = Sought((*RASTER_SUFFIXES, ".hdr", ".zip", ".tar", ".gz", ".tgz", ".json"), any_folder=True)
POLYGONS = Sought((*POLYGON_SUFFIXES, ".json", ".zip"))
AREA = Sought((*POLYGONS.suffixes, *RASTER_SUFFIXES))
TABLE = Sought((".csv", ".tsv", ".txt"))
RESULT = Sought(is_one=is_result)
BUNDLE = Sought(is_one=lambda folder: (folder / CARD_FILE).is_file())
FOLDER = Sought(any_folder=True)


def entries(workspace: Workspace, folder: Path, sought: Sought, text: str = "") -> list[Path]:
    """Folders first. Nothing is listed that leads outside, or to another tab's work."""
    try:
        found = [folder / name for name in os.listdir(folder) if name[0] != "." and text.lower() in name.lower()]  # noqa: PTH208
        # The way to this tab's own work leads through a folder that is closed to it.
        found = [workspace.output if path == workspace.output.parent else path for path in found]
        fitting = [path for path in found if path.suffix.lower() in sought.suffixes or path.is_dir()]
    except OSError:
        return []
    fitting.sort(key=lambda path: (not path.is_dir(), path.name.lower()))
    return [path for path in fitting[: 2 * _MOST_LISTED] if workspace.holds(path) and path.exists()]


async def pick(workspace: Workspace, title: str, sought: Sought) -> str | None:
    """The name of what was chosen, or None."""
    trail = [workspace.folder]

    def go(folder: Path | None) -> None:
        trail.append(folder) if folder else trail.pop()
        search.value = ""
        listing.refresh()

    def chosen(path: Path) -> None:
        if path.is_dir() and not sought.is_one(path):
            go(path)
        else:
            dialog.submit(workspace.name_of(path))

    @ui.refreshable
    def listing() -> None:
        with html.div().classes("place"):
            icon_button("arrow_upward", "Up", lambda: go(None)).set_enabled(len(trail) > 1)
            ui.label(" / ".join(folder.name for folder in trail))
        found = entries(workspace, trail[-1], sought, search.value or "")
        with html.div().classes("entries"):
            for path in found[:_MOST_LISTED]:
                with html.button().classes("entry").on("click", lambda path=path: chosen(path)):
                    ui.icon("insert_drive_file" if path.is_file() else "map" if sought.is_one(path) else "folder")
                    html.span("This tab's work" if path == workspace.output else path.name)
                    html.small(size_in_words(path.stat().st_size) if path.is_file() else "")
            if not found or len(found) > _MOST_LISTED:
                ui.label("There are more. Type part of a name." if found else "Nothing here fits.").classes("small")

    with ui.context.client.content, ui.dialog() as dialog, html.div().classes("picker"):
        html.h2(title)
        search = ui.input(placeholder="Filter by name", on_change=lambda: listing.refresh())
        search.props("dense outlined debounce=200")
        listing()
        with html.div().classes("actions"):
            button("Cancel", lambda: dialog.submit(None), "flat")
            if sought.any_folder:
                button("Use this folder", lambda: dialog.submit(workspace.name_of(trail[-1])))
    answer = await dialog
    dialog.delete()
    return answer
