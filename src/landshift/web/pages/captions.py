"""The captioning page: both dates and the mask, and a field for one sentence."""

from collections.abc import Callable

from nicegui import html, ui

from landshift.analysis.sentence import as_sentence
from landshift.datasets.caption_writing import BY_RULE, TYPED
from landshift.web.captioning import LONGEST_SENTENCE, Captioning, Sentences
from landshift.web.desk import Desk
from landshift.web.pages import picker
from landshift.web.pages.frame import Steps, button, icon_button, in_page_words, swatch

_SOURCES = {TYPED: "typed", BY_RULE: "by rule"}


class CaptionsPage:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        with html.main().classes("captions"):
            self._head = html.div().classes("stack")
            self._steps = Steps(desk)
            self._body = html.div().classes("stack")

    async def begin(self) -> None:
        work = self._desk.captioning
        await self._do(lambda: work and work.turn_to(work.sheet.position))

    async def _do(self, step: Callable[[], object]) -> None:
        """After a fault the page stays as it is, with what was typed."""
        if await self._steps.take(step) or not self._head.default_slot.children:
            self._show(self._desk.captioning)

    async def _choose(self) -> None:
        desk = self._desk
        if name := await picker.pick(desk.workspace, "Go into the data set's folder", picker.FOLDER):
            await self._do(lambda: setattr(desk, "captioning", Captioning(desk.workspace, name)))

    def _show(self, work: Captioning | None) -> None:
        self._body.clear()
        with self._head.clear():
            if work is None:
                html.h1("Describe a data set")
                html.p(
                    "Write one sentence for each pair of images. Four more are made by rule from its mask, and all "
                    "five are saved at once, in the form of LEVIR-MCI."
                ).classes("lead")
                ui.label("A data set has the folders A, B and label, perhaps within train, val and test.").classes(
                    "small"
                )
                button("Choose a data set", self._choose, "unelevated", "folder_open").classes("self-start")
                return
            with html.div().classes("line"):
                html.h1(work.name)
                icon_button("folder_open", "Choose another data set", self._choose)
            saved_in = self._desk.workspace.name_of(work.file)
            ui.label(f"{len(work.done):,} of {len(work.pairs):,} pairs done. Saved in {saved_in}.").classes("small")
            ui.linear_progress(len(work.done) / len(work.pairs), show_value=False, size="5px").props("rounded")
        with self._body:
            self._show_sheet(work)
            self._show_field(work)
            if work.sheet.sentences:
                _show_sentences("This pair's sentences", work.sheet.sentences)
            if work.last_saved and work.last_saved[1] != work.sheet.sentences:
                _show_sentences(f"Saved for {work.last_saved[0]}", work.last_saved[1])

    def _show_sheet(self, work: Captioning) -> None:
        sheet = work.sheet

        def onward() -> None:
            following = work.following(sheet.position)
            work.turn_to(min(sheet.position + 1, len(work.pairs) - 1) if following is None else following)

        with html.div().classes("line"):
            with html.div():
                html.h2(sheet.name)
                split = "" if len({split.name for split, _ in work.pairs}) == 1 else f", in {sheet.split}"
                ui.label(f"Pair {sheet.position + 1:,} of {len(work.pairs):,}{split}").classes("small")
            back = icon_button(
                "chevron_left", "Previous pair", lambda: self._do(lambda: work.turn_to(sheet.position - 1))
            )
            back.enabled = sheet.position > 0
            icon_button("chevron_right", "Next pair", lambda: self._do(onward))
        if sheet.problem:
            ui.label(in_page_words(sheet.problem, self._desk)).classes("notice problem")
        with html.div().classes("triptych"):
            for title, picture in zip(("Before", "After", "Mask"), sheet.pictures, strict=False):
                with html.figure():
                    html.img(src=picture, alt=title)
                    with html.figcaption():
                        html.span(title)
                        for name, colour in sheet.legend.items() if title == "Mask" else ():
                            swatch(colour)
                            html.span(name)

    def _show_field(self, work: Captioning) -> None:
        with html.div().classes("writing"):
            field = ui.input("What changed?", value=work.sheet.typed)
            field.props(f"outlined autofocus maxlength={LONGEST_SENTENCE}")
            field.on(
                "keydown.enter", lambda e: self._do(lambda: work.save(e.args)), js_handler="(e) => emit(e.target.value)"
            )
            button("Save and go on", lambda: self._do(lambda: work.save(field.value or "")), "unelevated")
        with html.div().classes("writing"):
            ui.switch("Skip pairs that are done").bind_value(work, "skip_done")
            finds = ui.input("What the mask marks", placeholder="forest loss").bind_value(work, "finds")
            finds.props("dense outlined stack-label maxlength=60")
        if len(work.done) == len(work.pairs):
            ui.label("Every pair has its sentence.").classes("notice")


def _show_sentences(title: str, sentences: Sentences) -> None:
    with html.div().classes("sentences"):
        ui.label(title).classes("kicker")
        for text, source in sentences:
            with html.div().classes("line ruled"):
                html.span(as_sentence(text))
                html.small(_SOURCES.get(source or "", "from the file"))
