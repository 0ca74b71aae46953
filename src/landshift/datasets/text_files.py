"""The text files that people write: lists, and TOML that is checked against a model."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from landshift.errors import DatasetError, SettingError

Table = TypeVar("Table", bound=BaseModel)


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DatasetError(f"{file} cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeError as error:
        raise DatasetError(f"{file} is not text in UTF-8. Save it as that.") from error


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{file} is not TOML ({error}). Correct that line.") from error


def validated(kind: type[Table], table: dict[str, Any], source: str, way_out: str) -> Table:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'content'}: "
            + ("there is no such key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()[:5]
        )
        raise SettingError(f"{source} cannot be used ({faults}). {way_out}") from error
