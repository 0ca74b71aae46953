"""Say what changed between two images, or in a stored result."""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affine import Affine

from landshift.bundles.bundle import CARD_FILE, bundle_folder, open_bundle
from landshift.bundles.preset import is_preset
from landshift.captions.description import Asking, Description, by_captioner
from landshift.captions.mapped import Mapped
from landshift.captions.prompts import Prompt, check_prompt
from landshift.captions.trained import Captioner, open_captioner, writes_captions
from landshift.errors import SettingError
from landshift.imagery.arrays import Imagery, arrays_as_files
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, Source, open_pair, prepare
from landshift.imagery.raster import SavedArray
from landshift.pipeline.choice import is_auto, require_bands
from landshift.pipeline.detect import detect
from landshift.pipeline.reading_order import block_cache
from landshift.pipeline.request import Request
from landshift.pipeline.resources import library_threads, worker_count
from landshift.progress import Progress, silent
from landshift.results.result import open_result

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

MAX_PLACES = 100


def describe(
    before: Imagery,
    after: Imagery | None = None,
    *,
    model: Source = "auto",
    endpoint: "Endpoint | None" = None,
    prompt: Prompt = "refine",
    places: int = 5,
    crs: object = None,
    transform: Affine | None = None,
    workers: int | None = None,
    device: str = "auto",
    progress: Progress = silent,
    **options: Any,
) -> Description:
    """Describe two images; without `after`, the result folder `before`.

    The sentence is the map's, unless `model` is a bundle that writes captions, or a vision language model's
    `endpoint` is given. The other keywords are those of `detect`.

    Raises:
        LandshiftError: for bad input, or an endpoint that fails.
    """
    if not 1 <= places <= MAX_PLACES:
        raise SettingError(f"--places is {places}. Give a number from 1 to {MAX_PLACES}.")
    check_prompt(prompt, has_endpoint=endpoint is not None)
    request = Request.of(**options)
    reading = request.reading
    workers = worker_count(workers)
    asking = endpoint and Asking(endpoint, prompt, workers, progress)
    shapes_the_map = replace(request, set=request.set or None) != Request(reading=reading)
    with ExitStack() as stack:
        first, second = stack.enter_context(arrays_as_files([before, after], reading, crs, transform))
        if second is not None and asking and prompt != "refine" and is_auto(model) and not shapes_the_map:
            with _prepared(open_pair(first, second, reading), None, math.inf, workers) as pair:
                return asking.without_map(pair)

        if second is None:
            if isinstance(first, SavedArray) or Path(first).is_file():
                raise SettingError(f"{first} is one file. Give the later image too, or a result folder alone.")
            reads_again = asking or not is_auto(model)
            if shapes_the_map or reading.mask or reading.pixel_size or not (reads_again or reading == Reading()):
                raise SettingError(f"The map in {first} is already made. To make it another way, give both images.")
            if not is_auto(model) and not can_caption(model):
                raise SettingError(
                    f"{model} writes no sentences, and the map in {first} is already made. "
                    "Give --model a bundle that was trained on captions, or give both images."
                )
            result = open_result(first)
        else:
            out = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="landshift-")), "result")
            result = detect(
                first, second, out, model=model, workers=workers, device=device, progress=progress, **options
            )
        mapped = Mapped(result)
        captioner = open_captioner(os.fspath(model), device) if can_caption(model) else None
        if captioner is None and asking is None:
            return Description.of_map(mapped)
        opened = mapped.open_pair(reading) if second is None else open_pair(first, second, reading)
        pair = stack.enter_context(_prepared(opened, captioner, mapped.least_shift_px, workers))
        said = by_captioner(captioner, pair, mapped, places) if captioner else Description.of_map(mapped)
        return asking.about(said, pair, mapped) if asking else said


def can_caption(model: Source) -> bool:
    card_file = bundle_folder(model) / CARD_FILE
    return card_file.is_file() and not is_preset(card_file) and writes_captions(open_bundle(model).card)


@contextmanager
def _prepared(pair: Pair, captioner: Captioner | None, least_shift_px: float, workers: int) -> Iterator[Pair]:
    with pair, library_threads(workers), block_cache(pair):
        bands = tuple(captioner.card.bands) if captioner else ()
        if captioner:
            require_bands(pair, captioner.card.name, bands)
        yield prepare(pair, extra_bands=bands, least_shift_px=least_shift_px, workers=workers)
