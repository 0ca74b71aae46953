"""`landshift describe`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.language import LanguageOptions, PromptChoice, named_endpoint
from landshift.cli.options import AsJson, ModelSettings, ReadingOptions, parse_assignments

if TYPE_CHECKING:
    from landshift.captions.places import PlaceCaption

_Ground = Annotated[str | None, Parameter(group="Choosing the ground")]


def describe(
    before: str,
    after: str | None = None,
    /,
    *,
    model: str = "auto",
    places: int = 5,
    threshold: float | None = None,
    min_area: float = 0.0,
    settings: ModelSettings = (),
    aoi: _Ground = None,
    within: _Ground = None,
    reading: ReadingOptions | None = None,
    coregister: Annotated[bool, Parameter(negative="--no-coregister", group="Reading the images")] = True,
    language: LanguageOptions | None = None,
    prompt: PromptChoice = "refine",
    workers: int | None = None,
    device: str = "auto",
    as_json: AsJson = False,
) -> None:
    """Say what changed: from the map's figures, a trained captioner or a vision language model.

    Args:
        before: The earlier image; or, alone, a folder that `landshift detect` wrote.
        after: The later image.
        model: As for detect. A bundle that was trained on captions also writes the sentence.
        places: How many of a large scene's most changed places such a bundle describes.
        threshold: The score, from 0 to 1, at which a pixel counts as changed.
        min_area: Hectares; smaller patches count as unchanged.
        aoi: Polygons: describe only the ground inside them.
        within: A baseline forest map. Vegetation loss inside it is forest loss.
        coregister: Measure and correct a shift between the dates.
        workers: Threads. By default, one for each core, up to 8.
        device: auto, cpu or cuda, for networks that run in torch.
    """
    from landshift.captions.describe import describe as run

    with named_endpoint(language) as endpoint, progress_bars() as progress:
        said = run(
            before,
            after,
            model=model,
            endpoint=endpoint,
            prompt=prompt,
            places=places,
            threshold=threshold,
            min_area=min_area,
            set=parse_assignments(settings),
            aoi=aoi,
            within=within,
            coregister=coregister,
            workers=workers,
            device=device,
            progress=progress,
            **asdict(reading or ReadingOptions()),
        )
    for warning in said.warnings:
        tell(f"Warning: {warning}")
    if said.map_model and (notice := said.map_model.licence_notice):
        tell(notice)
    if as_json:
        print_json(said.model_dump(mode="json"))
        return
    say(said.caption)
    if said.map_caption and said.source != "map":
        say(f"The map: {said.map_caption}")
    for number, place in enumerate(said.places, 1):
        say(f"  {number}. {_where(place)}: {place.caption}")


def _where(place: "PlaceCaption") -> str:
    from landshift.analysis.sentence import Amount, capitalised, coordinates

    changed = Amount("", place.changed_px, place.changed_ha)
    return (
        f"{capitalised(place.place)}, around {coordinates(place.x, place.y, place.lon, place.lat)} ({changed} changed)"
    )
