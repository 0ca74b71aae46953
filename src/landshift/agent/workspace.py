"""The folder that the user opened: all that the tools and the web app may read, and where they write."""

import os
import re
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from landshift.bundles.bundle import CARD_FILE, read_card
from landshift.bundles.preset import PresetCard, is_preset
from landshift.detectors.anychange.checkpoint import PUBLISHED
from landshift.detectors.registry import model_names
from landshift.errors import OutsideError, ResultError, SettingError
from landshift.imagery.fence import Fence, outside
from landshift.imagery.pairing import Source
from landshift.imagery.raster import open_raster
from landshift.results.result import Result, open_result

OUTPUT_FOLDER = "landshift-output"
LONGEST_NAME = 1024

# A name is taken from when it is handed out, which for a result folder is long before anything lies there.
_handed_out: set[Path] = set()
_naming = threading.Lock()


class Workspace:
    """Names are relative to the folder. Whatever leads elsewhere raises `OutsideError`."""

    def __init__(
        self,
        folder: Source,
        output: Source | None = None,
        *,
        also: Sequence[Source] = (),
        hidden: Sequence[Source] = (),
    ) -> None:
        """`also` are further folders that the user named. `hidden` are closed, except for `output` within them."""
        self.folder = _resolved(folder)
        if not self.folder.is_dir():
            raise SettingError(f"{folder} is not a folder. Give the one that holds the images or the result.")
        self.output = self.folder / OUTPUT_FOLDER if output is None else _resolved(output)
        self._fence = Fence((self.folder, self.output, *map(_resolved, also)), tuple(map(_resolved, hidden)))

    def confined(self) -> AbstractContextManager[None]:
        """Within it, landshift's readers of images and polygons keep to the folder, whatever the files point to."""
        return self._fence.raised()

    def holds(self, path: Path) -> bool:
        return self._fence.holds(path)

    def path(self, name: Source) -> Path:
        """It need not exist. What the file points to is checked only by a reader under `confined`."""
        text = os.fspath(name)
        if len(text) > LONGEST_NAME or not text.isprintable():
            raise SettingError(f"{text[:60]!r} is not the name of a file.")
        if "://" in text or text.startswith(("~", "/vsi")):
            raise outside(text)
        self._fence.admit(self.folder / text, text)
        return _resolved(self.folder / text)

    def tree(self, name: Source) -> Path:
        """A folder, with every link in it checked."""
        self._fence.admit_tree(folder := self.path(name))
        return folder

    def raster(self, name: Source) -> Path:
        """One image file that is safe to hand to GDAL directly."""
        with self.confined(), open_raster(path := self.path(name)):
            return path

    def result(self, name: Source) -> Result:
        folder = self.path(name)
        for file in folder.iterdir() if folder.is_dir() else ():
            self._fence.admit(file)
        result = open_result(folder)
        # Readers outside the fence open these, so each must be what its name says.
        for raster in (result.change_path, result.score_path):
            self._fence.admit_raster(str(raster), str(raster), within=(folder,))
        for polygons in folder.glob("*.gpkg"):
            self._fence.admit_vectors(polygons)
        return result

    def model(self, name: str) -> str | Path:
        """The name of a model at hand, or a bundle's folder."""
        if name.lower() in ("auto", *model_names()):
            return name.lower()
        if not (self.path(name) / CARD_FILE).is_file():
            raise SettingError(f"There is no model '{name}'. Choose {', '.join(model_names())}, or a bundle's folder.")
        folder = self.tree(name)
        if is_preset(folder / CARD_FILE):
            encoder = read_card(folder, PresetCard).settings.get("encoder")
            # Any other is a folder to read, or a repository to download.
            if encoder is not None and encoder not in PUBLISHED:
                raise outside(f"The encoder of {name}")
        return folder

    def recorded(self, stored: str) -> Path:
        """An input that a summary names. A summary is only a file, so that must lie in the folder too."""
        for path in (self.folder / stored, Path(stored).absolute()):
            if self.holds(path) and (path.exists() or Path(str(path).rpartition("#")[0] or path).exists()):
                return path
        raise OutsideError(
            f"That needs {stored}, from which the map was made, and it is not in the opened folder. "
            "Open a folder that holds it."
        )

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix() if path.is_relative_to(self.folder) else str(path)

    def new_path(self, name: str) -> Path:
        """In the output folder, under that name or a numbered one, so that nothing is ever replaced."""
        plain = Path(re.sub(r"[^\w.-]+", "-", re.split(r"[/\\]", name)[-1][-100:]).strip(".-") or "file")
        self._fence.admit(self.output)
        try:
            self.output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ResultError(f"{self.output} cannot be made: {error.strerror}. Choose another with -o.") from error
        names = (plain if number == 1 else plain.with_stem(f"{plain.stem}-{number}") for number in count(1))
        with _naming:
            path = next(p for p in map(self.output.joinpath, names) if p not in _handed_out and not os.path.lexists(p))
            _handed_out.add(path)
        return path


def _resolved(path: Source) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))
