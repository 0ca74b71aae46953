"""The conversation beside the map."""

from nicegui import html, ui

from landshift.agent.conversation import Turn
from landshift.agent.planner.replies import EXAMPLES
from landshift.web.desk import Desk
from landshift.web.pages.frame import icon_button, in_page_words
from landshift.web.pages.stage import Follow

_STARTERS = 5


class Chat:
    def __init__(self, desk: Desk, follow: Follow) -> None:
        self._desk, self._follow = desk, follow
        self._shown: list[Turn | str] = []
        with html.div().classes("line"):
            html.h2("Ask about the map")
            self._save = icon_button("download", "Save the conversation", self._download)
        # Laid out from the bottom, so that the browser itself keeps the newest in view.
        with html.div().classes("scroller"), html.div().classes("stack"):
            with html.div().classes("stack starters") as self._starters:
                ui.label("Every figure in an answer is measured from the map.").classes("small")
                for question in EXAMPLES[:_STARTERS]:
                    html.button(question).on("click", lambda question=question: self._ask(question))
            self._log = html.div(role="log").classes("stack")
            self._pending = ui.label().classes("question")
        self._field = ui.input(placeholder="Ask a question").props('dense outlined aria-label="Your question"')
        # The text comes with the key, since the field's own value may still be on its way.
        self._field.on("keydown.enter", lambda e: self._ask(e.args), js_handler="(e) => emit(e.target.value)")
        with self._field.add_slot("append"):
            icon_button("send", "Ask", lambda: self._ask(self._field.value))

    def show(self) -> None:
        said = list(self._desk.said)
        if self._shown and self._shown[-1] is not said[len(self._shown) - 1]:  # a note gave way to a later one
            self._shown.pop()
            self._log.remove(-1)
        with self._log:
            for item in said[len(self._shown) :]:
                if isinstance(item, str):
                    ui.label(item).classes("small moved")
                else:
                    self._pending.text = ""
                    self._show_turn(item)
        self._shown = said
        self._pending.visible = bool(self._pending.text and self._desk.jobs)
        self._starters.visible = not said and not self._pending.visible
        self._save.visible = bool(said)

    async def _ask(self, question: str) -> None:
        if question := (question or "").strip():
            self._field.value, self._pending.text = "", question
            await self._follow(self._desk.ask(question))
            self._pending.text = ""

    def _show_turn(self, turn: Turn) -> None:
        desk = self._desk
        ui.label(turn.question).classes("question")
        with html.div().classes("answer"):
            for line in in_page_words(turn.answer, desk).splitlines():
                html.p(line.removeprefix("- ")).classes("item" if line.startswith("- ") else "")
            for file in turn.files:
                if file in turn.pictures:
                    html.img(src=desk.offer(file), alt=file.stem).on(
                        "click", lambda file=file: _enlarge(desk.offer(file))
                    )
                if file.is_file():
                    html.a(file.name, href=desk.offer(file), download=file.name)
            if turn.calls:
                with html.details().classes("small"):
                    html.summary(f"Tools: {', '.join(call.tool for call in turn.calls)}")
                    for call in turn.calls:
                        html.code(str(call))

    def _download(self) -> None:
        ui.download.content(self._desk.conversation.transcript(), "conversation.md")


def _enlarge(address: str) -> None:
    with ui.context.client.content, ui.dialog(value=True).props("full-width") as dialog:
        html.img(src=address, alt="The picture, enlarged").classes("enlarged").on("click", dialog.close)
    dialog.on("hide", dialog.delete)
