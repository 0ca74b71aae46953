"""The classes of a change map, and its reserved values."""

from dataclasses import dataclass

UNCHANGED = 0
UNOBSERVED = 255

# Told apart by people with any common colour blindness, and seen against green ground.
PALETTE = ("#ff2d55", "#1e9bff", "#ffc400", "#b14bff", "#00d5c8", "#ff7a00")


@dataclass(frozen=True)
class ChangeClass:
    value: int
    name: str
    """As it reads in "12 ha of vegetation loss"."""
    colour: str
    removes_plants: bool = False
    """Whether it counts against a baseline forest map."""

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(bytes.fromhex(self.colour[1:]))


VEGETATION_LOSS = ChangeClass(1, "vegetation loss", PALETTE[0], removes_plants=True)
VEGETATION_GAIN = ChangeClass(2, "vegetation gain", PALETTE[1])
OTHER_CHANGE = ChangeClass(3, "other change", PALETTE[2])
FOREST_LOSS = ChangeClass(4, "forest loss", PALETTE[3], removes_plants=True)
