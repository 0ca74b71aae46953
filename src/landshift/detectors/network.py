"""A trained bundle, run at the pixel size that it knows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import cv2

from landshift.analysis.classes import FOREST_LOSS, PALETTE, VEGETATION_LOSS, ChangeClass
from landshift.bundles.bundle import Bundle
from landshift.detectors.engines import Engine, EngineSettings, open_engine
from landshift.detectors.feed import STRIDE_PX, Feed
from landshift.detectors.protocol import ModelInfo, Plan, Prediction, parse_settings
from landshift.detectors.second_look import look_twice
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair, Patch

_NEARLY = 1.1
"""Pixels of "10 m" that are given in degrees come to a little more or less."""
_LOSS_OF_PLANTS = (FOREST_LOSS.name, VEGETATION_LOSS.name)


class NetworkSettings(EngineSettings):
    second_look: bool | None = None
    """By default for a light network."""


class Network:
    def __init__(self, bundle: Bundle, settings: Mapping[str, Any], device: str = "auto") -> None:
        card = bundle.card
        self.bundle, self._device = bundle, device
        self._settings = parse_settings(NetworkSettings, settings, card.name)
        self.info = ModelInfo(
            name=card.name,
            finds=card.finds,
            sees=f"It sees {card.finds} and nothing else: no other change of land cover. "
            "It is less sure on places and sensors unlike those that it was trained on.",
            licence=card.licence,
            training_data=card.training_data,
            bands=tuple(card.bands),
            scores=card.scores,
            edition=bundle.edition,
            heavy=device == "cuda" or "torch" in (card.engine, self._settings.engine),
            settings=self._settings.model_dump(),
        )

    def fit(self, pair: Pair) -> "FittedNetwork":
        card = self.bundle.card
        feed = Feed.fit(pair, self.info.bands, card.pixel_size_m)
        tile_px = feed.tile_px(1024 if card.is_light else 512)
        named = zip(range(1, 255), card.classes[1:], cycle(PALETTE))
        classes = tuple(ChangeClass(value, name, colour, name in _LOSS_OF_PLANTS) for value, name, colour in named)
        margin_px = card.margin_px // STRIDE_PX * feed.unit_px
        engine = open_engine(self.bundle, self._settings, self._device, one_tile=max(pair.grid.window.shape) <= tile_px)
        second_look = card.is_light if self._settings.second_look is None else self._settings.second_look
        plan = Plan(
            classes,
            card.threshold,
            tile_px,
            margin_px,
            self._notes(pair.pixel_size_m),
            {**engine.settled, "second_look": second_look},
            local=False,
        )
        return FittedNetwork(plan, feed, engine, second_look)

    def _notes(self, size_m: float | None) -> tuple[str, ...]:
        card = self.bundle.card
        if size_m is None and card.pixel_size_m:
            return (
                f"{card.name} took the pixels to be about {card.pixel_size_m:g} m. If they are not, use --pixel-size.",
            )
        low, high = card.suits_pixel_size_m or (0, math.inf)
        if size_m and not low / _NEARLY <= size_m <= high * _NEARLY:
            suits = f"{card.name} suits pixels of {low:g} to {high:g} m"
            return (f"{suits}, and these are {size_m:.3g} m, so its map is not to be trusted.",)
        return ()


@dataclass(frozen=True)
class FittedNetwork:
    plan: Plan
    feed: Feed
    engine: Engine
    second_look: bool

    def predict(self, patch: Patch) -> Prediction:
        before, after = (picture[None] for picture in self.feed.pictures(patch))
        if self.second_look:
            answers = look_twice(self.engine.run, before, after, self._tile_in(patch))
        else:
            answers = self.engine.run(before, after)
        score = self.feed.on_patch(answers["score"][0], patch, cv2.INTER_LINEAR)
        kind = self.feed.on_patch(answers["kind"][0], patch, cv2.INTER_NEAREST_EXACT) if "kind" in answers else None
        return Prediction(score, kind)

    def _tile_in(self, patch: Patch) -> Window:
        """The patch without its margin, in the network's pixels."""
        side = self.plan.tile_px
        box = (-patch.window.row % side, -patch.window.col % side, side, side)
        return Window(*(length * STRIDE_PX // self.feed.unit_px for length in box))
