"""Which SAM is meant, and getting its files. Until they are needed, nothing is imported or asked of the hub."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from landshift.errors import ModelError

log = logging.getLogger(__name__)

PUBLISHED = (
    *(f"sam2.1-hiera-{size}" for size in ("tiny", "small", "base-plus", "large")),
    *(f"sam-vit-{size}" for size in ("base", "large", "huge")),
)
WEIGHTS_FILE = "model.safetensors"
_FILES = ("config.json", WEIGHTS_FILE)
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True)
class Checkpoint:
    source: str | Path
    """A repository on Hugging Face, or a folder."""
    version: tuple[int, ...] = ()
    """Of a folder: the sizes and times of its files, so that new weights do not meet old answers in the cache."""

    @classmethod
    def named(cls, name: str) -> "Checkpoint":
        if (short := name.lower().removeprefix("facebook/")) in PUBLISHED:
            return cls(f"facebook/{short}")
        if (folder := Path(name).expanduser()).is_dir():
            if missing := [file for file in _FILES if not (folder / file).is_file()]:
                raise ModelError(f"{folder} has no {missing[0]}. Give a folder that transformers saved a SAM in.")
            facts = [(folder / file).stat() for file in _FILES]
            return cls(folder.resolve(), tuple(value for one in facts for value in (one.st_size, one.st_mtime_ns)))
        if not _REPOSITORY.fullmatch(name):
            raise ModelError(
                f"There is no encoder '{name}'. Choose {', '.join(PUBLISHED)}, a folder, or a repository on "
                "Hugging Face as OWNER/NAME."
            )
        return cls(name)

    @property
    def name(self) -> str:
        """One that means the same from any working folder."""
        return short if (short := str(self.source).removeprefix("facebook/")) in PUBLISHED else str(self.source)

    def folder(self) -> Path:
        """Downloads it, the first time."""
        if isinstance(self.source, Path):
            return self.source
        import huggingface_hub as hub

        found = [hub.try_to_load_from_cache(self.source, file) for file in _FILES]
        if all(isinstance(path, str) for path in found):
            return Path(str(found[0])).parent
        try:
            coming = hub.hf_hub_download(self.source, WEIGHTS_FILE, dry_run=True)
            log.warning(
                "Downloading %s (%s MB) from Hugging Face to %s. This happens once.",
                *(self.source, f"{(coming.file_size or 0) / 1e6:,.0f}", hub.constants.HF_HUB_CACHE),
            )
            return Path([hub.hf_hub_download(self.source, file) for file in _FILES][-1]).parent
        except Exception as error:  # the hub's, its HTTP client's and the disk's errors share no other base class
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"{self.source} could not be downloaded ({cause}). Check the name and the connection, or copy its "
                f"{' and '.join(_FILES)} into a folder and add --set encoder=FOLDER."
            ) from error
