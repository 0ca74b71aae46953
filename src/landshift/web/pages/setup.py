"""The panel in which a run is set up: the images, the model and the ground."""

from pathlib import PurePosixPath

from nicegui import html, ui
from nicegui.events import GenericEventArguments

from landshift.analysis.sentence import counted
from landshift.web.desk import PREVIEWING, Desk
from landshift.web.order import CLICKED_MODEL, DATES, Order, models_at_hand
from landshift.web.pages import picker
from landshift.web.pages.frame import button, icon_button
from landshift.web.pages.stage import Follow
from landshift.web.routes import size_in_words

_AUTO = "Takes buildings for sharp colour images, and spectral for the rest."
_FIELD = "dense outlined"


class DropZone(ui.element, component="drop_zone.js"):
    pass


class Setup:
    def __init__(self, desk: Desk, follow: Follow, upload_limit_bytes: int) -> None:
        self._desk, self._follow, self._shown_as = desk, follow, object()
        limit = size_in_words(upload_limit_bytes)
        html.h2("Two images of one place")
        self._zones = {date: self._zone(date, upload_limit_bytes, limit) for date in DATES}
        ui.label(f"GeoTIFF, PNG, JPEG, a zipped product, or band files together. Up to {limit} a date.").classes(
            "small"
        )
        self._choices = html.div().classes("stack")
        self._run = button("Map the change", self._start, "unelevated").classes("main")
        self._more = ui.expansion("More options").props("dense")
        button("Open an earlier result", self.open_result, "flat dense", "history")

    def show(self) -> None:
        order = self._desk.order
        self._run.enabled = bool(order.before and order.after) and all(
            job.title == PREVIEWING for job in self._desk.jobs
        )
        # Only what is not typed, or a field would be rebuilt under the user's hands.
        files = (order.before, order.after, order.aoi, order.zones, order.within, order.mask)
        state = (id(order), order.model, *files, *order.clicks)
        if state != self._shown_as:
            self._shown_as = state
            for date, zone in self._zones.items():
                zone.props["chosen"] = PurePosixPath(getattr(order, date)).name
            with self._choices.clear():
                self._model_and_ground(order)
            with self._more.clear():
                self._options(order)

    async def open_result(self) -> None:
        if name := await picker.pick(self._desk.workspace, "An earlier result", picker.RESULT):
            await self._follow(self._desk.open(name))

    def _zone(self, date: str, limit_bytes: int, limit: str) -> DropZone:
        desk = self._desk

        async def take(name: str | None) -> None:
            if name:
                desk.order.use_image(date, name)
                await self._follow(desk.preview() if desk.order.before and desk.order.after else None)

        async def browse() -> None:
            await take(
                await picker.pick(
                    desk.workspace, f"The {'earlier' if date == 'before' else 'later'} image", picker.IMAGE
                )
            )

        async def uploaded(event: GenericEventArguments) -> None:
            if folder := desk.uploads.pop(event.args, None):
                files = list(folder.iterdir())
                await take(desk.workspace.name_of(files[0] if len(files) == 1 else folder))

        async def failed(event: GenericEventArguments) -> None:
            desk.problem = str(event.args)
            await self._follow(None)

        zone = DropZone().on("browse", browse).on("uploaded", uploaded).on("failed", failed)
        too_large = f"An upload may be {limit} at most. Copy larger images into the folder, and choose them there."
        zone.props.update(
            {"label": date.title(), "url": f"/tabs/{desk.key}/uploads", "limit": limit_bytes, "too-large": too_large}
        )
        return zone

    def _model_and_ground(self, order: Order) -> None:
        async def use(model: str | None) -> None:
            if model and model != order.model:
                order.model, order.settings = model, {}
                await self._follow(None)

        async def browse() -> None:
            await use(await picker.pick(self._desk.workspace, "A trained model", picker.BUNDLE))

        async def forget_clicks() -> None:
            order.clicks.clear()
            await self._follow(None)

        models = models_at_hand()
        with html.div().classes("line"):
            names = list(dict.fromkeys(["auto", *models, order.model]))
            ui.select(names, label="Model", value=order.model, on_change=lambda e: use(e.value)).props(_FIELD)
            icon_button("folder_open", "Choose a trained model", browse)
        info = models.get(order.model)
        ui.label(info.sees if info else _AUTO if order.model == "auto" else "Your own bundle.").classes("small")
        if order.model == CLICKED_MODEL:
            ui.label("Its first run downloads SAM from Hugging Face.").classes("small")
            if order.clicks:
                with html.div().classes("line"):
                    ui.label(f"{counted(len(order.clicks), 'click')} on the map")
                    icon_button("close", "Forget the clicks", forget_clicks)
        self._file(order, "aoi", "Area of interest", picker.POLYGONS, "The whole scene. Draw one on the map, or")

    def _options(self, order: Order) -> None:
        async def reread() -> None:
            if order.before and order.after and self._desk.layer is None and not self._desk.jobs:
                await self._follow(self._desk.preview())

        bands = ui.input("Band order", placeholder="red,green,blue,nir").bind_value(order, "bands").props(_FIELD)
        bands.on("change", reread)
        ui.number("Pixel size", suffix="m", min=0).bind_value(order, "pixel_size").props(_FIELD)
        ui.label("Both are needed only where the files do not say.").classes("small")
        ui.number("Smallest patch", suffix="ha", min=0).bind_value(order, "min_area").props(_FIELD)
        self._file(order, "zones", "Zones", picker.POLYGONS, "For a table by district or parcel,")
        self._file(order, "within", "Forest map", picker.AREA, "To tell forest loss from other loss,")
        self._file(order, "mask", "Cloud mask", picker.AREA, "For ground to count as not observed,")
        info = models_at_hand().get(order.model)
        for key, default in (info.settings if info else {}).items():
            if key != "points":
                order.settings.setdefault(key, "")
                field = ui.input(key, placeholder="" if default is None else str(default))
                field.bind_value(order.settings, key).props(f"{_FIELD} stack-label")

    def _file(self, order: Order, field: str, title: str, sought: picker.Sought, without: str) -> None:
        async def use(name: str | None) -> None:
            if name is not None:
                setattr(order, field, name)
                order.drawn = [] if field == "aoi" else order.drawn
                await self._follow(None)

        async def browse() -> None:
            await use(await picker.pick(self._desk.workspace, title, sought))

        name = "Drawn on the map" if field == "aoi" and order.drawn else PurePosixPath(getattr(order, field)).name
        with html.div().classes("line"):
            with html.div():
                ui.label(title).classes("kicker")
                ui.label(name or f"{without} choose a file.").classes("" if name else "small")
            if name:
                icon_button("close", f"Remove the {title.lower()}", lambda: use(""))
            else:
                icon_button("folder_open", f"Choose the {title.lower()}", browse)

    async def _start(self) -> None:
        await self._follow(self._desk.run())
