"""What all pages share: the bar at the top, the tab's desk, and the way that things are said."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import Any

from nicegui import html, ui

from landshift.errors import LandshiftError
from landshift.web.desk import Desk
from landshift.web.desks import Desks

_PAGES = {"Map": "/", "Check": "/check", "Captions": "/captions"}
_STYLES = ("/leaflet/leaflet.css", "/static/app.css", "/static/map.css", "/static/check.css")
# The library's messages name the command line's flags.
_FIELDS = {
    "--bands": "“Band order”",
    "--pixel-size": "“Pixel size”",
    "--min-area": "“Smallest patch”",
    "--within": "“Forest map”",
    "--mask": "“Cloud mask”",
    "--points": "“Points”",
    "--model ": "the model ",
    "--set ": "the setting ",
    "--point ": "the click at ",
    " with -o": "",
    "end the point with the date that shows it: before or after": "on the side of the divider that shows it",
}


async def open_page(desks: Desks, current: str) -> Desk | None:
    """The tab's desk, once the browser has said which tab it is; None if it left first."""
    ui.add_head_html("".join(f'<link rel="stylesheet" href="{address}">' for address in _STYLES))
    ui.colors(primary="#1f5c45", negative="#a3281c")
    with html.header().classes("top"):
        html.span("landshift").classes("brand")
        with html.nav():
            for name, address in _PAGES.items():
                html.a(name, href=address).classes("current" if name == current else "")
        html.span(desks.folder.name).classes("folder")
    client = ui.context.client
    await client.connected()
    if client.tab_id is None:
        return None
    desk = desks.of_tab(client.tab_id)
    ui.timer(30, lambda: setattr(desk, "seen", time.monotonic()))
    return desk


def in_page_words(message: str, desk: Desk) -> str:
    """With paths from the opened folder, the tab's own files by name, and fields in place of flags."""
    workspace = desk.workspace
    message = re.sub(re.escape(str(workspace.folder)) + r"[/\\]", "", message)
    message = re.sub(re.escape(workspace.name_of(workspace.output)) + r"/(upload[-\d]*/|(?=[\w-]+\.\w))", "", message)
    for flag, field in _FIELDS.items():
        message = message.replace(flag, field)
    return message[:1].upper() + message[1:] if message.startswith("the ") else message


class Steps:
    """A page's slow steps, one at a time and off the server's thread, with a place for their faults."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._bar = ui.label("Working…").classes("small working")
        self._problem = ui.label().classes("notice problem").props("role=alert")
        self._bar.visible = self._problem.visible = False

    async def take(self, step: Callable[[], object]) -> bool:
        """Whether it was done."""
        if self._bar.visible:
            return False
        self._bar.visible = True
        try:
            await asyncio.to_thread(step)
            self._problem.text = ""
        except LandshiftError as error:
            self._problem.text = in_page_words(str(error), self._desk)
        finally:
            self._bar.visible = False
        self._problem.visible = bool(self._problem.text)
        return not self._problem.visible


def button(text: str, on_click: Callable[..., Any], kind: str = "outline", icon: str | None = None) -> ui.button:
    """`kind` is Quasar's: unelevated for the main action, outline, or flat."""
    return ui.button(text, on_click=on_click, icon=icon).props(f"no-caps {kind}")


def icon_button(icon: str, label: str, on_click: Callable[..., Any]) -> ui.button:
    made = ui.button(icon=icon, on_click=on_click).props("flat round dense")
    made.props.update({"aria-label": label, "title": label})
    return made


def swatch(colour: str | None) -> None:
    """Hatched, without a colour."""
    mark = html.i().classes("swatch" if colour else "swatch hatched")
    if colour and re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        mark.style(f"background: {colour}")
