"""Faults that the user can put right. Each message names the cause and the way out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class LandshiftError(Exception):
    """Root of every error that the command line shows as a message, with exit status 2."""


class ImageryError(LandshiftError):
    """An image, product or vector file cannot be read, or two images do not make a pair."""


class NothingObservedError(ImageryError):
    """No pixel was seen on both dates."""


class ModelError(LandshiftError):
    """A model is unknown, damaged, or does not suit the images."""


class DatasetError(LandshiftError):
    """A labelled data set cannot be understood."""


class ResultError(LandshiftError):
    """A result folder or bundle cannot be written, or a result cannot be opened."""


class BusyError(ResultError):
    """Another run is writing the folder."""


class TableError(LandshiftError):
    """A CSV file cannot be read, or a row of it cannot be used."""


class SettingError(LandshiftError):
    """An option or recipe has a value that cannot be used."""


class ClusterError(LandshiftError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class OutsideError(LandshiftError):
    """A path leads, or may lead, out of the folder that the user opened."""


class EndpointError(LandshiftError):
    """A language model's server cannot be reached, refuses, or answers nonsense."""


class EmptyReplyError(EndpointError):
    """A language model answered, but said nothing."""


def first_fault(error: "ValidationError") -> str:
    """Where a file's content first goes wrong, and how."""
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'content'}: {first['msg']}"
