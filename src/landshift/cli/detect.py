"""`landshift detect`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.options import AsJson, ModelSettings, ReadingOptions, parse_assignments

if TYPE_CHECKING:
    from landshift.results.result import Result

_Ground = Annotated[str | None, Parameter(group="Choosing the ground")]


def detect(
    before: str,
    after: str,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    model: str = "auto",
    threshold: float | None = None,
    min_area: float = 0.0,
    point: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True, show_default=False)] = (),
    settings: ModelSettings = (),
    aoi: _Ground = None,
    zones: _Ground = None,
    zone_field: _Ground = None,
    within: _Ground = None,
    reading: ReadingOptions | None = None,
    coregister: Annotated[bool, Parameter(negative="--no-coregister", group="Reading the images")] = True,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Map what changed between two images, and write a result folder with a report.

    Args:
        before: The earlier image: a raster file, a product's folder, archive or metadata file, a STAC item,
            or a folder of products.
        after: The later image.
        out: The result folder.
        model: auto, a name from `landshift models`, or a bundle's folder.
        threshold: The score, from 0 to 1, at which a pixel counts as changed. Each model has its own default.
        min_area: Hectares; smaller patches count as unchanged.
        point: X,Y or X,Y,before: an object, in map coordinates or else pixels. anychange then keeps only
            changes like it. May be repeated.
        aoi: Polygons: map only the ground inside them.
        zones: Polygons: give figures for each, in zones.csv and the report.
        zone_field: The field that names the zones.
        within: A baseline forest map, as polygons or a raster. Vegetation loss inside it is forest loss.
        coregister: Measure and correct a shift between the dates.
        workers: Threads. By default, one for each core, up to 8.
        scheduler: The address of a Dask scheduler, such as tcp://10.0.0.5:8786. Its workers then map the tiles.
        device: auto, cpu or cuda, for networks that run in torch.
        overwrite: Replace an earlier result in the folder. Other files stay.
    """
    from landshift.pipeline.detect import detect as run

    with progress_bars() as progress:
        result = run(
            before,
            after,
            out,
            model=model,
            threshold=threshold,
            min_area=min_area,
            point=point,
            set=parse_assignments(settings),
            aoi=aoi,
            zones=zones,
            zone_field=zone_field,
            within=within,
            coregister=coregister,
            workers=workers,
            scheduler=scheduler,
            device=device,
            overwrite=overwrite,
            progress=progress,
            **asdict(reading or ReadingOptions()),
        )
    show(result, as_json)


def show(result: "Result", as_json: bool) -> None:
    summary = result.summary
    for warning in summary.warnings:
        tell(f"Warning: {warning}")
    if summary.model.training_data:
        tell(f"Licence of {summary.model.name}: {summary.model.licence}")
    if as_json:
        print_json(summary.model_dump(mode="json"))
    else:
        say(summary.caption)
        say(f"Report: {result.report_path.absolute()}")
