"""`landshift inspect`."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, say, say_facts
from landshift.cli.data_flags import LayoutFlags
from landshift.cli.options import AsJson, ReadingOptions
from landshift.datasets.options import DataOptions, LayoutOptions
from landshift.errors import SettingError

if TYPE_CHECKING:
    from landshift.pipeline.inspection import ImageFacts
    from landshift.results.summary import GridRecord


def inspect(
    image: str,
    other: str | None = None,
    /,
    *,
    out: Annotated[Path | None, Parameter(name=["--out", "-o"])] = None,
    overwrite: bool = False,
    reading: ReadingOptions | None = None,
    layout: LayoutFlags = None,
    as_json: AsJson = False,
) -> None:
    """Show what is understood of an image, a pair or a data set, and which model auto would take.

    Args:
        image: Anything that detect takes; of a pair, the earlier image. Or a labelled data set.
        other: The later image.
        out: For a data set, a PNG to draw its plots in.
        overwrite: Replace that picture if it is there.
    """
    reading = reading or ReadingOptions()
    if other is None and Path(image).expanduser().is_dir():
        from landshift.cli.inspect_dataset import show_dataset
        from landshift.datasets.layout import NoDatasetError, find_dataset

        options = DataOptions(**vars(layout or LayoutOptions()), bands=reading.bands, pixel_size=reading.pixel_size)
        try:
            dataset = find_dataset(Path(image).expanduser(), options)
        except NoDatasetError:
            if layout or out:
                raise
        else:
            show_dataset(dataset, binary=options.binary, out=out, overwrite=overwrite, as_json=as_json)
            return
    if layout or out:
        raise SettingError(f"-o and the flags for a data set do not apply to {image}. Give a data set's folder alone.")
    _show_images(image, other, reading, as_json)


def _show_images(image: str, other: str | None, reading: ReadingOptions, as_json: bool) -> None:
    from landshift.analysis.sentence import figure
    from landshift.pipeline.inspection import inspect as run
    from landshift.results.report import describe_shift

    found = run(image, other, **asdict(reading))
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    for title, facts in zip(("Before", "After") if other else ("Image",), found.images, strict=True):
        say_facts(f"{title}: {facts.path}", _image(facts))
        say("")
    if overlap := found.overlap:
        size = "" if overlap.ha is None else f"about {figure(overlap.ha)} ha, "
        say_facts(
            "The pair",
            {
                "Overlap": f"{size}{overlap.percent_of_before:g}% of before and {overlap.percent_of_after:g}% of after",
                "Grid": _grid(overlap.grid),
                "Bands": ", ".join(overlap.bands),
                "Shift": describe_shift(found.shift),
            },
        )
        say("")
    say(f"Model auto would take {found.model.name}, because {found.model.because}. {found.model.sees}")
    for warning in found.warnings:
        say(f"Warning: {warning}")


def _image(facts: "ImageFacts") -> dict[str, str]:
    def each(attribute: str, otherwise: str) -> str:
        return ", ".join(dict.fromkeys(str(getattr(scene, attribute) or otherwise) for scene in facts.scenes))

    scalings = [
        f"{kind} × {scale:g} {'−' if offset < 0 else '+'} {abs(offset):g}"
        if (scale, offset) != (1, 0)
        else f"{kind}, unscaled"
        for (kind, scale, offset), _ in groupby((band.type, band.scale, band.offset) for band in facts.bands)
    ]
    clear = "clear" if all(scene.cloud_screening for scene in facts.scenes) else "with data"
    cover = [f"{share:g}% {clear if name == 'clear' else name}" for name, share in facts.cover_percent.items() if share]
    return {
        "Scenes": each("name", ""),
        "Sensor": each("sensor", "unknown"),
        "Date": each("date", "unknown"),
        "Bands": ", ".join(band.name for band in facts.bands),
        "Scaling": "; ".join(scalings),
        "Reflectance": each("reflectance", "unknown"),
        "Grid": _grid(facts.grid),
        "Clouds": f"screened by {each('cloud_screening', 'nothing')}",
        "Cover": ", ".join(cover),
    }


def _grid(grid: "GridRecord") -> str:
    size = "unknown size" if grid.pixel_size_m is None else f"{grid.pixel_size_m:.3g} m"
    return f"{grid.width:,} × {grid.height:,} pixels of {size}, {grid.crs or 'no CRS'}"
