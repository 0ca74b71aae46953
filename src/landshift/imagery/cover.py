"""Why a pixel was not observed."""

from enum import IntEnum


class Cover(IntEnum):
    """Where several reasons apply, the highest is the one reported."""

    CLEAR = 0
    SNOW = 1
    SHADOW = 2
    CLOUD = 3
    MASKED = 4
    NO_DATA = 5

    @property
    def label(self) -> str:
        return ("clear", "snow", "cloud shadow", "cloud", "masked", "no data")[self]
