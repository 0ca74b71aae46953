"""Maps as papers make them: plain tiles, the likeliest class, float32, and the pixels as they are."""

from dataclasses import replace

import numpy as np
import torch

from landshift.bundles.bundle import Bundle
from landshift.datasets.example import Example
from landshift.detectors.feed import Feed
from landshift.errors import SettingError
from landshift.evaluation.maps import PairMap, Planes
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.imagery.sampling import with_sample
from landshift.nn.devices import choose_device
from landshift.nn.weights import load
from landshift.pipeline.choice import require_bands
from landshift.results.rasters import stored_scores

_LARGEST_TILE_PX = 4096


class PublishedMaps:
    def __init__(self, bundle: Bundle, tile_px: int, device: str) -> None:
        """With a `tile_px` of 0, each image goes through the network whole."""
        self._card, self._tile_px, self._device = bundle.card, tile_px, choose_device(device)
        self._net = load(bundle.folder).to(self._device)
        self._mean, self._std = (
            torch.tensor(values, device=self._device)[:, None, None]
            for values in (bundle.card.normalisation.mean, bundle.card.normalisation.std)
        )

    @property
    def protocol(self) -> str:
        cut = f"plain {self._tile_px} px tiles" if self._tile_px else "whole images"
        return f"{cut}, argmax, float32, no co-registration"

    def map(self, example: Example, pair: Pair, workers: int) -> PairMap:
        card, frame = self._card, example.frame(pair)
        require_bands(pair, card.name, tuple(card.bands))
        pair = replace(pair, bands=tuple(card.bands))
        side = self._tile_px or max(frame.shape)
        if min(side, max(frame.shape)) > _LARGEST_TILE_PX:
            raise SettingError(
                f"{example.before} is too large to score whole. Give --tile from 32 to {_LARGEST_TILE_PX}."
            )
        eight_bit = pair.before.eight_bit and pair.after.eight_bit
        feed = Feed.fit(pair if eight_bit else with_sample(pair, workers), pair.bands, None)

        @torch.no_grad()
        def read(tile: Window) -> Planes:
            clear = np.zeros(tile.shape, np.uint8)
            pictures = feed.pictures(replace(pair.read(tile), covers=(clear, clear)))
            dates = ((torch.from_numpy(picture).to(self._device) - self._mean) / self._std for picture in pictures)
            logits = self._net(*(date[None] for date in dates))[0, :, : tile.height, : tile.width].cpu()
            return logits.max(0).indices.byte().numpy(), stored_scores((1 - logits.softmax(0)[0]).numpy())

        return PairMap(card.name, dict(enumerate(card.classes[1:], 1)), frame.tiles(side), read)
