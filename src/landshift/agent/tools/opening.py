"""Finding files, and opening or looking at them."""

from itertools import islice
from typing import Annotated

from pydantic import Field

from landshift.agent.session import Session
from landshift.agent.tools.tool import Name, Outcome, Tool, sentences
from landshift.agent.units import number
from landshift.agent.zoning import Zoning
from landshift.analysis.sentence import counted, listed
from landshift.errors import SettingError
from landshift.imagery.areas import open_features
from landshift.pipeline.inspection import ImageFacts, inspect
from landshift.results.result import SUMMARY_FILE

MOST_FILES = 100


class Files(Tool):
    """List what the opened folder, or a folder in it, holds."""

    name = "files"
    folder: Name = "."

    def run(self, session: Session) -> Outcome:
        workspace = session.workspace
        try:
            entries = sorted(workspace.path(self.folder).iterdir())
        except OSError as error:
            raise SettingError(f"{self.folder} cannot be listed: {error.strerror}. Name a folder.") from error
        visible = (path for path in entries if not path.name.startswith(".") and workspace.holds(path))
        names = [
            path.name + ("/ (a result)" if (path / SUMMARY_FILE).is_file() else "/" * path.is_dir())
            for path in islice(visible, MOST_FILES + 1)
        ]
        lines = [f"- {name}" for name in names[:MOST_FILES]] + ["…and more."] * (len(names) > MOST_FILES)
        return Outcome("\n".join(["The folder holds:", *lines]) if names else "The folder is empty.", {"names": names})


class Open(Tool):
    """Open a result folder that landshift wrote, so that the other tools are about it."""

    name = "open"
    result: Name

    def run(self, session: Session) -> Outcome:
        session.use_result(result := session.workspace.result(self.result))
        return Outcome(f"Opened {self.result}. {result.summary.caption}", {"caption": result.summary.caption})


class Inspect(Tool):
    """What is understood of one image, or of a pair: size, bands, dates, cloud, and the model that suits."""

    name = "inspect"
    image: Name
    other: Name | None = None

    def run(self, session: Session) -> Outcome:
        workspace = session.workspace
        names = [name for name in (self.image, self.other) if name]
        with workspace.confined():
            found = inspect(workspace.path(self.image), self.other and workspace.path(self.other))
        overlap = found.overlap and found.overlap.ha and f"They overlap on {number(found.overlap.ha)} ha."
        model = f"The model that suits is {found.model.name}, because {found.model.because}."
        text = sentences(*map(_described, names, found.images), overlap or "", model, *found.warnings)
        return Outcome(text, found.model_dump(mode="json"))


class Assume(Tool):
    """Add what the map lacks: a file of polygons to use as zones, or the pixel size of plain pictures."""

    name = "assume"
    zones: Name | None = None
    zone_field: Name | None = None
    """The field that names the zones."""
    pixel_size_m: Annotated[float | None, Field(gt=0, lt=1e6)] = None

    def run(self, session: Session) -> Outcome:
        said = []
        if self.pixel_size_m:
            session.assume(pixel_size_m=self.pixel_size_m)
            said.append(f"I take each pixel to be {number(self.pixel_size_m)} m wide.")
        if self.zones:
            with session.workspace.confined():
                features = open_features(session.workspace.path(self.zones))
            zoning = Zoning.of_features(features, self.zone_field)
            session.assume(zoning=zoning)
            said.append(f"{self.zones} has {counted(len(zoning.distinct), 'zone')}: {zoning.listing()}.")
        if not said:
            raise SettingError("Give zones or pixel_size_m.")
        return Outcome(sentences(*said))


def _described(name: str, image: ImageFacts) -> str:
    grid = image.grid
    size = f" of {number(grid.pixel_size_m)} m" if grid.pixel_size_m else ""
    dates = f", from {listed([str(date) for date in image.dates])}" * bool(image.dates)
    return (
        f"{name} is {grid.width:,} × {grid.height:,} pixels{size}, {f'in {grid.crs}' if grid.crs else 'with no CRS'}"
        f"{dates}. Its bands are {listed([band.name for band in image.bands[:13]])}, and "
        f"{image.cover_percent['clear']:g}% of a sample is clear."
    )
