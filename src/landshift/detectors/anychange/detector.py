"""`anychange`: settle the tiles, the clicks and the threshold for a pair, then score any tile."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from landshift.analysis.classes import PALETTE, ChangeClass
from landshift.detectors.anychange.cache import Cache
from landshift.detectors.anychange.checkpoint import PUBLISHED, Checkpoint
from landshift.detectors.anychange.colours import fit_colours
from landshift.detectors.anychange.default import DefaultRules, quiet_angle
from landshift.detectors.anychange.faithful import FaithfulRules
from landshift.detectors.anychange.points import Click, locate
from landshift.detectors.anychange.request import SAM_CELL_PX, SAM_SIDE_PX, Request
from landshift.detectors.anychange.rules import DEGREES_PER_SCORE, Example, Rules, Tile
from landshift.detectors.anychange.selection import STEP_DEGREES, by_otsu, by_rank
from landshift.detectors.anychange.settings import NAME, read_settings
from landshift.detectors.anychange.surveyor import Surveyor
from landshift.detectors.anychange.tiles import Tiles
from landshift.detectors.feed import Feed
from landshift.detectors.protocol import CODE_LICENCE, ModelInfo, Plan, Prediction
from landshift.errors import SettingError
from landshift.extras import require_extra
from landshift.imagery.bands import display_bands
from landshift.imagery.pair import Pair, Patch
from landshift.progress import Progress, silent

_SAM_MARGIN_PX = 64
# Below each pixel size in metres, the zoom: a house then spans a few of SAM's cells.
_ZOOM_BELOW = ((0.17, 0.5), (0.35, 1.0), (math.inf, 2.0))
# The least quality and stability that a survey keeps, by whether it is faithful.
_KEPT = {False: (0.1, 0.35), True: (0.5, 0.85)}


class AnyChange:
    def __init__(self, settings: Mapping[str, Any], device: str = "auto") -> None:
        self._settings, self._device = read_settings(settings), device
        self._checkpoint = Checkpoint.named(self._settings.encoder)
        clicked = bool(self._settings.points)
        self.info = ModelInfo(
            name=NAME,
            finds="change like the objects clicked" if clicked else "visible change",
            sees="It sees only changed objects that look like those clicked. It cannot name them."
            if clicked
            else "It sees objects and ground of any kind that look different: buildings, roads, fields, woods, water. "
            "It cannot name them, and a strong change of season can pass for change.",
            licence=CODE_LICENCE if self._checkpoint.name in PUBLISHED else f"That of {self._checkpoint.source}",
            settings=self._settings.in_use() | {"encoder": self._checkpoint.name},
            heavy=True,
            edition=self._checkpoint.version,
            sets_threshold=clicked
            or self._settings.faithful
            or self._settings.select != "fixed"
            or "angle" in settings,
        )

    def fit(self, pair: Pair) -> "FittedAnyChange":
        return self.fit_with(pair, 1, silent)

    def fit_with(self, pair: Pair, workers: int, progress: Progress) -> "FittedAnyChange":
        settings = self._settings
        require_extra("torch", "anychange")
        clicks, tiles = locate(settings.points, pair), self._tiles(pair, workers)
        sample = [] if settings.faithful else tiles.sample(pair)
        cores = sorted({*sample, *(tiles.around(click.pixel) for click in clicks)})
        read = dict(tiles.read(pair, cores, workers, progress, "Encoding"))
        tiles = tiles.holding(list(read.values()))
        rules = self._rules(pair, tiles.surveyor, [read[core] for core in sample if core in read])
        examples, notes = _examples(clicks, [rules.example(read[tiles.around(one.pixel)], one) for one in clicks])
        query = rules.query(examples, list(read.values()))

        least = round(settings.angle / STEP_DEGREES) * STEP_DEGREES
        if settings.select != "fixed":
            every = tiles.read(pair, list(tiles.frame.tiles(tiles.side_px)), workers, progress, "Choosing a threshold")
            least = by_otsu(every, rules) if settings.select == "otsu" else by_rank(every, rules, query, settings.top)
            notes.append(f"select={settings.select} marks what changed most, even where nothing changed much.")
        plan = Plan(
            classes=(ChangeClass(1, self.info.finds, PALETTE[0]),),
            threshold=min(least // STEP_DEGREES * STEP_DEGREES / DEGREES_PER_SCORE, 1),
            tile_px=tiles.side_px,
            margin_px=tiles.margin_px,
            notes=tuple(notes),
            settled={"angle": round(least, 2), "zoom": tiles.surveyor.request.zoom},
            local=False,
        )
        return FittedAnyChange(plan, tiles, rules, query, least, only_changed=settings.select == "top")

    def _tiles(self, pair: Pair, workers: int) -> Tiles:
        settings, frame = self._settings, pair.grid.window
        if settings.faithful:
            side_px, margin_px = settings.tile_px, 0
            zoom = SAM_SIDE_PX / min(side_px, max(frame.shape))
        else:
            zoom = settings.zoom or next(zoom for below, zoom in _ZOOM_BELOW if (pair.pixel_size_m or 1) < below)
            side_px, margin_px = int(SAM_SIDE_PX / zoom), int(_SAM_MARGIN_PX / zoom)
        quality, stability = map(min, _KEPT[settings.faithful], (settings.quality, settings.stability))
        request = Request(self._checkpoint, self._device, settings.precision, zoom, quality, stability, settings.grid)
        threads = -(-workers // math.prod(-(-side // side_px) for side in frame.shape))
        feed = Feed.fit(pair, display_bands(pair.bands), None)
        return Tiles(Surveyor(request, feed, Cache.of_user(), threads), frame, side_px, margin_px)

    def _rules(self, pair: Pair, surveyor: Surveyor, sample: Sequence[Tile]) -> Rules:
        settings = self._settings
        if settings.faithful:
            return FaithfulRules(settings, surveyor)
        cell_px = round(SAM_CELL_PX / surveyor.request.zoom)
        with_ground = settings.ground and not settings.points and settings.select != "top"
        colours = fit_colours(pair) if with_ground else None
        return DefaultRules(settings, cell_px, quiet_angle(sample, cell_px), colours)


@dataclass(frozen=True)
class FittedAnyChange:
    plan: Plan
    tiles: Tiles
    rules: Rules
    query: Sequence[Example]
    least: float
    """The confidence, in degrees, of what has changed."""
    only_changed: bool
    """Whether to leave out the rest, since one just short would otherwise be stored with the same score."""

    def predict(self, patch: Patch) -> Prediction:
        tile = self.tiles.of(patch)
        numbers, confidence = self.rules.objects(tile, self.query)
        shown = confidence >= (self.least if self.only_changed else STEP_DEGREES)
        degrees = self.rules.draw(tile, numbers[shown], confidence[shown], self.least)
        return Prediction(np.minimum(degrees / np.float32(DEGREES_PER_SCORE), 1))


def _examples(clicks: Sequence[Click], found: Sequence[Example | None]) -> tuple[tuple[Example, ...], list[str]]:
    missed = [click.text for click, example in zip(clicks, found, strict=True) if example is None]
    if clicks and len(missed) == len(clicks):
        raise SettingError(
            f"--point {missed[0]} is on no object that SAM can outline. Click nearer the middle of one, and end "
            "the point with the date that shows it: before or after."
        )
    notes = [f"--point {text} is on no object that SAM can outline, and was left out." for text in missed]
    return tuple(filter(None, found)), notes
