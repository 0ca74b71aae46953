"""Where each stage of a network responds, drawn over the image."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from landshift.bundles.bundle import open_bundle
from landshift.detectors.feed import STRIDE_PX, Feed
from landshift.errors import ModelError, SettingError
from landshift.imagery.bands import display_bands
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pairing import Reading, Source, open_pair, prepare
from landshift.nn import load
from landshift.nn.scoring import Scorer
from landshift.pipeline.choice import require_bands
from landshift.results.pictures import encoded
from landshift.results.staging import refuse_to_replace_file, write_whole

Picture = NDArray[np.uint8]
"""(row, col, channel), in OpenCV's order."""

_PANEL_PX = 256
_COLUMNS = 4
_CAPTION_PX = 26
_GAP_PX = 6


@dataclass(frozen=True)
class HeatMaps:
    window: Window
    stages: list[str]
    prompt: str | None


def draw_heat_maps(
    before: Source,
    after: Source,
    model: str | Path,
    out: Path,
    *,
    reading: Reading | None = None,
    window: tuple[int, int, int] | None = None,
    overwrite: bool = False,
) -> HeatMaps:
    """Write a PNG. `window` is a square's column, row and side in pixels; by default the central tile."""
    if out.suffix.lower() != ".png":
        raise SettingError(f"{out} must be a .png file. Change -o.")
    refuse_to_replace_file(out, overwrite=overwrite)
    bundle = open_bundle(model)
    bands = tuple(bundle.card.bands)
    with open_pair(before, after, reading or Reading()) as opened:
        require_bands(opened, bundle.card.name, bands)
        pair = prepare(opened, extra_bands=bands, least_shift_px=math.inf)
        feed = Feed.fit(pair, bands, bundle.card.pixel_size_m)
        part = _square(pair.grid, window, feed.tile_px(512))
        dates = feed.pictures(pair.read(part))

    net: Any = load(bundle.folder)
    scorer = Scorer(net, bundle.card.normalisation)
    inputs = [torch.from_numpy(date)[None] for date in dates]
    score, responses = _responses(scorer, net.stages() if hasattr(net, "stages") else {}, inputs)
    if not responses:
        raise ModelError(f"{bundle.card.architecture} does not name its stages. Give the network a stages() method.")
    prompts = net.chosen_prompts(*map(scorer.normalised, inputs)) if hasattr(net, "chosen_prompts") else []

    shown = [bands.index(name) for name in display_bands(bands)]
    # The network's input is padded to its stride; that part is cut off again.
    kept = [
        min(math.ceil(side * STRIDE_PX / feed.unit_px), whole)
        for side, whole in zip(part.shape, score.shape, strict=True)
    ]
    earlier, later = (np.stack(list(date[shown[::-1]]) * (3 // len(shown)), axis=-1) for date in dates)
    panels = {"before": earlier, "after": later, "score": _coloured(score, later)}
    panels["change"] = np.repeat((score >= bundle.card.threshold)[..., None] * np.uint8(255), 3, axis=2)
    panels |= {name: _coloured(_normalised(response), later) for name, response in responses.items()}
    sheet = _sheet({name: panel[: kept[0], : kept[1]] for name, panel in panels.items()}, next(iter(prompts), None))
    write_whole(out, encoded(sheet, "png"))
    return HeatMaps(part, list(responses), next(iter(prompts), None))


def _square(grid: Grid, given: tuple[int, int, int] | None, tile_px: int) -> Window:
    col, row, side = given or ((grid.width - tile_px) // 2, (grid.height - tile_px) // 2, tile_px)
    part = Window(row, col, side, side) & grid.window
    if part.empty or side > 4 * tile_px:
        raise SettingError(
            f"--window must lie on the images, which are {grid.width} × {grid.height} pixels, "
            f"and be at most {4 * tile_px} wide. Give it as COL ROW SIDE."
        )
    return part


def _responses(
    scorer: Scorer, stages: dict[str, nn.Module], inputs: list[Tensor]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The score, and each stage's mean absolute activation; for a stage that holds both dates, of their difference."""
    seen: dict[str, list[Tensor]] = {name: [] for name in stages}
    for name, stage in stages.items():
        # Two dates come as a batch of two, or as two calls. They are copied before any later layer alters them.
        stage.register_forward_hook(lambda _, __, features, name=name: seen[name].extend(features.clone()))
    with torch.inference_mode():
        score = scorer(*inputs)[0][0].numpy()
    maps = {name: each[1] - each[0] if len(each) == 2 else each[0] for name, each in seen.items() if each}
    return score, {name: features.abs().mean(0).numpy() for name, features in maps.items()}


def _normalised(response: np.ndarray) -> np.ndarray:
    low, high = np.percentile(response, [1, 99.5])
    return np.clip((response - low) / ((high - low) or 1), 0, 1)


def _coloured(strength: np.ndarray, image: Picture) -> Picture:
    levels = cv2.resize((strength * 255).astype(np.uint8), image.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.addWeighted(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), 0.6, image, 0.4, 0), np.uint8)


def _sheet(panels: dict[str, Picture], prompt: str | None) -> Picture:
    """A row for the images, then for each part of the network."""
    rows: dict[str, list[str]] = {}
    for name in panels:
        rows.setdefault(name.rpartition(" ")[0], []).append(name)
    height, width = next(iter(panels.values())).shape[:2]
    size = [max(round(side * _PANEL_PX / max(height, width)), 1) for side in (width, height)]
    across, down = _PANEL_PX + _GAP_PX, size[1] + _CAPTION_PX
    columns = max(_COLUMNS, *map(len, rows.values()))
    sheet = np.full((len(rows) * down + _CAPTION_PX + _GAP_PX, columns * across + _GAP_PX, 3), 255, np.uint8)

    def caption(text: str, left: int, bottom: int) -> None:
        cv2.putText(sheet, text, (left, bottom - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (30, 30, 30), 1, cv2.LINE_AA)

    for row, names in enumerate(rows.values()):
        for column, name in enumerate(names):
            top, left = row * down + _CAPTION_PX, column * across + _GAP_PX
            sheet[top : top + size[1], left : left + size[0]] = cv2.resize(
                panels[name], size, interpolation=cv2.INTER_AREA
            )
            caption(name, left, top)
    caption("Red is strong, blue weak." + (f" Prompt: {prompt}" if prompt else ""), _GAP_PX, len(sheet) - _GAP_PX)
    return sheet
