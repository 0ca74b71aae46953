"""QGIS styles. QGIS loads NAME.qml by itself with the layer NAME that lies beside it."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Protocol

from landshift.analysis.classes import UNCHANGED

_START = "<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>\n<!-- Written by landshift. -->\n"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Entry(Protocol):
    """A line of a legend."""

    @property
    def value(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def colour(self) -> str: ...


def write_raster_style(path: Path, entries: Sequence[Entry], unchanged: str) -> None:
    """Unchanged ground is a thin veil: imagery shows through, and it still differs from ground not observed."""
    palette = "".join(
        f'        <paletteEntry value="{value}" label={_quoted(name)} color={_quoted(colour)} alpha="{alpha}"/>\n'
        for value, name, colour, alpha in [
            (UNCHANGED, unchanged, "#ecece8", 70),
            *((entry.value, entry.name, entry.colour, 255) for entry in entries),
        ]
    )
    _write(
        path,
        f"""  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1" alphaBand="-1">
      <colorPalette>
{palette}      </colorPalette>
    </rasterrenderer>
  </pipe>
""",
    )


def write_regions_style(path: Path, entries: Sequence[Entry]) -> None:
    categories = "".join(
        f'      <category value="{entry.value}" type="long" symbol="{entry.value}" label={_quoted(entry.name)}'
        ' render="true"/>\n'
        for entry in entries
    )
    _write(
        path,
        f"""  <renderer-v2 type="categorizedSymbol" attr="class">
    <categories>
{categories}    </categories>
    <symbols>
{"".join(map(_symbol, entries))}    </symbols>
  </renderer-v2>
  <layerGeometryType>2</layerGeometryType>
""",
    )


def is_restyled(path: Path) -> bool:
    """Whether the user has put a style of their own in place of ours, as QGIS's "Save as Default" does."""
    if path.suffix != ".qml":
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(_START)) != _START.encode()
    except OSError:
        return False


def _symbol(entry: Entry) -> str:
    rgb = ",".join(map(str, bytes.fromhex(entry.colour[1:])))
    return f"""      <symbol type="fill" name="{entry.value}" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="{rgb},60"/>
            <Option name="outline_color" type="QString" value="{rgb},255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="outline_width_unit" type="QString" value="MM"/>
          </Option>
        </layer>
      </symbol>
"""


def _quoted(text: str) -> str:
    escaped = escape(_NOT_IN_XML.sub("?", text))
    return f'"{escaped}"'


def _write(path: Path, body: str) -> None:
    path.write_bytes(f'{_START}<qgis version="3.28.0" styleCategories="Symbology">\n{body}</qgis>\n'.encode())
