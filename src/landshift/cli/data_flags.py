"""The flags of every command that reads a data set."""

from typing import Annotated

from cyclopts import Parameter

from landshift.datasets.options import DataOptions, LayoutOptions

_FLAT = Parameter(name="*", group="Reading the data set")

DataFlags = Annotated[DataOptions | None, _FLAT]
LayoutFlags = Annotated[LayoutOptions | None, _FLAT]
