"""A pair in which buildings go up, come down and are replaced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from landshift.datasets.synthetic.canvas import Mask, Picture, Plate, billows, cut, factor, grown, paint
from landshift.datasets.synthetic.roofs import Roof, drawn_roof, real_roofs
from landshift.datasets.synthetic.view import OFF_NADIR_DEGREES, Building, View, placed
from landshift.datasets.synthetic.weather import arid

_BUILT, _DEMOLISHED, _REBUILT = 1, 2, 3
_LOT_PX = 40
_OPEN_GROUND_SHARE = 0.45
_FIELD = np.array([0.45, 0.62, 0.5], np.float32)


class Town:
    classes = ("no change", "built", "demolished", "changed")

    def __init__(self, plates: Sequence[Plate], off_nadir: str | None = None) -> None:
        self._plates, self._roofs, self._off_nadir = plates, real_roofs(plates), off_nadir

    def compose(self, size_px: int, rng: Generator) -> tuple[Picture, Picture, NDArray[np.uint8]]:
        """Everything is first built, and half of the pairs are then run backwards."""
        grounds, label, taken = self._site(size_px, rng)
        stands: tuple[list[Building], list[Building]] = ([], [])
        fates: tuple[list[int], list[int]] = ([], [])
        for fate, first, second in self._projects(grounds, taken, rng):
            for date, building in enumerate((first, second)):
                if building is not None:
                    stands[date].append(building)
                    fates[date].append(fate)
        off_nadir = self._off_nadir or str(rng.choice(list(OFF_NADIR_DEGREES)))
        pictures = []
        for date, view in enumerate((View.draw(rng, off_nadir), View.draw(rng, "small"))):
            picture, covers = view.show(grounds[date], stands[date])
            pictures.append(picture)
            for fate, cover in zip(fates[date], covers, strict=True):
                if fate:
                    label[cover] = fate
        if rng.random() < 0.5:
            return pictures[1], pictures[0], np.array([0, _DEMOLISHED, _BUILT, _REBUILT], np.uint8)[label]
        return pictures[0], pictures[1], label

    def _site(self, size_px: int, rng: Generator) -> tuple[list[Picture], NDArray[np.uint8], Mask]:
        """Both dates' ground, with the plate's own buildings; which of those are new; and where they all stand."""
        site = cut(self._plates, size_px, rng)
        own = site.objects > 0
        if rng.random() < _OPEN_GROUND_SHARE:
            grounds, own = [self._bare(size_px, rng) for _ in range(2)], np.zeros_like(own)
            grounds[1] += np.float32(rng.uniform(0.3, 0.9)) * (grounds[0] - grounds[1])
            new = own
        elif site.earlier is not None:
            grounds, new = [site.earlier, site.image], own
        else:
            grounds = [site.image.copy(), site.image]
            new = (rng.random(site.objects.max() + 1) < rng.uniform(0, 0.6))[site.objects] & own
            paint(grounds[0], self._bare(size_px, rng), grown(new, 4) & ~(own & ~new), 1)
        # Earthworks and harvests, so that new ground alone does not tell of a building. They keep the
        # ground's pattern, since a plate may have houses that are not marked.
        for ground in grounds:
            if rng.random() < 0.4:
                dug = billows(rng, own.shape, _LOT_PX * factor(rng, 2)) > rng.uniform(0.3, 1.5)
                paint(ground, arid(ground, ground.mean() * factor(rng, 1.5), 0.9), dug & ~grown(own, 2), 1)
        return grounds, new.astype(np.uint8), grown(own, 2)

    def _bare(self, size_px: int, rng: Generator) -> Picture:
        """Soil, sand or a field, with the grain of real ground but too little of its pattern for a roof to show."""
        other = cut(self._plates, size_px, rng)
        source = other.image if other.earlier is None else other.earlier
        grain = source - cv2.GaussianBlur(source, (0, 0), rng.uniform(1, 3))
        ground = arid(grain, rng.uniform(0.25, 0.75), rng.uniform(0.2, 0.9))
        for across_px in (6, 20, 70):
            ground *= 1 + billows(rng, ground.shape, across_px)[..., None] * rng.uniform(0.01, 0.07)
        tracks = np.zeros(ground.shape[:2], np.uint8)
        for start, end in rng.integers(-size_px, 2 * size_px, (rng.integers(10), 2, 2)).tolist():
            cv2.line(tracks, start, end, 1, int(2 * 4 ** rng.random()))
        paint(ground, ground * np.float32(factor(rng, 1.6)), tracks > 0, 1)
        return ground if rng.random() < 0.75 else ground * _FIELD

    def _projects(
        self, grounds: list[Picture], taken: Mask, rng: Generator
    ) -> Iterator[tuple[int, Building | None, Building | None]]:
        """For each free lot of a turned street grid: its class, and what stands there on each date."""
        size_px, degrees = len(taken), rng.uniform(0, 360)
        lot_px = _LOT_PX * factor(rng, 2) * np.array([factor(rng, 1.3), factor(rng, 1.3)])
        turn = np.array([[np.cos(a := np.radians(degrees)), np.sin(a)], [-np.sin(a), np.cos(a)]])
        reach = int(size_px * 0.71 / lot_px.min()) + 1
        lots = (np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach + rng.random(2)) * lot_px @ turn.T
        lots = lots[(np.abs(lots) < size_px / 2 + 8).all(1)] + size_px / 2
        used, standing, fill = rng.uniform(0.1, 1.2), rng.uniform(0, 0.8), rng.uniform(0.6, 1)
        used *= 0.4 if taken.any() else 1
        drawn_share = rng.choice([0, 0.5, 1]) if self._roofs else 1
        storeys_px, soil = 13 * factor(rng, 2.2), grounds[1].mean((0, 1))
        like_soil = rng.uniform(-0.2, 1) * (soil.mean() > 0.4)

        def design(col: float, row: float) -> Building:
            if rng.random() < drawn_share:
                width, height = (
                    np.maximum(lot_px * fill * rng.uniform(rng.uniform(0.6, 1), 1, 2), 6).astype(int).tolist()
                )
                colour = rng.uniform(0.2, 0.9) * (1 + rng.uniform(-0.5, 0.5, 3) * rng.random() ** 4)
                colour += max(like_soil, 0) * (soil * factor(rng, 1.3) - colour)  # concrete is made of the ground
                roof = drawn_roof(rng, width, height, colour.astype(np.float32)).turned(degrees)
            else:
                roof = self._roofs[rng.integers(len(self._roofs))]
                scale = np.clip(lot_px.min() * fill / max(roof.outline.shape), 0.7, 1.6)
                roof = roof.turned(rng.uniform(0, 360), scale)
            down, across = roof.outline.shape
            height_px = storeys_px * factor(rng, 1.5)
            return Building(roof, int(row - down / 2), int(col - across / 2), height_px, rng.uniform(0.15, 0.6))

        for col, row in lots[rng.random(len(lots)) < used]:
            building = design(col, row)
            footprint = placed(building.roof.outline, building, taken.shape)
            if (footprint & taken).any():
                continue
            taken |= footprint
            luck = rng.random()
            if rng.random() < standing:
                weathered = Roof(building.roof.picture * np.float32(factor(rng, 1.2)), building.roof.outline)
                yield 0, building, replace(building, roof=weathered)
            elif luck < 0.05:
                yield _REBUILT, design(col, row), building
            elif luck < 0.12:
                yield _DEMOLISHED, building, None
            elif luck < 0.22:  # a levelled plot has a roof's shape, but no height
                paint(grounds[1], arid(grounds[1], soil.mean() * factor(rng, 1.4), 0.8), grown(footprint, 2), 1)
            else:
                yield _BUILT, None, building
