"""Band names: the ones landshift knows, and how they are told from what a file or user says."""

import difflib
import re
from collections.abc import Mapping, Sequence

from landshift.errors import SettingError

RGB = ("red", "green", "blue")
CORE = ("blue", "green", "red", "nir", "swir1", "swir2")
SKIP = "-"

# Name: usual centre, and the range of centres that get the name, in micrometres.
_WAVELENGTHS = {
    "coastal": (0.443, 0.40, 0.455),
    "blue": (0.485, 0.455, 0.52),
    "green1": (0.531, 0.52, 0.54),
    "green": (0.56, 0.54, 0.585),
    "yellow": (0.61, 0.595, 0.625),
    "red": (0.66, 0.625, 0.69),
    "rededge1": (0.705, 0.69, 0.73),
    "rededge2": (0.74, 0.73, 0.76),
    "rededge3": (0.783, 0.76, 0.79),
    "nir": (0.835, 0.79, 0.855),
    "nir08": (0.865, 0.855, 0.90),
    "watervapour": (0.945, 0.93, 0.96),
    "cirrus": (1.375, 1.35, 1.40),
    "swir1": (1.61, 1.55, 1.75),
    "swir2": (2.2, 2.05, 2.35),
}
KNOWN = (*_WAVELENGTHS, "pan", "thermal", "ndvi")

# These see the air, not the ground, or add little to the core bands but reading time.
_SECONDARY = set(_WAVELENGTHS) - set(CORE) | {"pan"}

_ALIASES = {
    "r": "red",
    "g": "green",
    "b": "blue",
    "aerosol": "coastal",
    "coastalaerosol": "coastal",
    "coastalblue": "coastal",
    "greeni": "green1",
    "rededge": "rededge1",
    "nearinfrared": "nir",
    "nearir": "nir",
    "nir1": "nir",
    "nir09": "watervapour",
    "watervapor": "watervapour",
    "swir16": "swir1",
    "swir22": "swir2",
    "shortwaveinfrared1": "swir1",
    "shortwaveinfrared2": "swir2",
    "panchromatic": "pan",
    "lwir": "thermal",
    "lwir11": "thermal",
    "tir": "thermal",
}

# In the order of the metadata's band_id.
SENTINEL2 = {
    "B01": "coastal",
    "B02": "blue",
    "B03": "green",
    "B04": "red",
    "B05": "rededge1",
    "B06": "rededge2",
    "B07": "rededge3",
    "B08": "nir",
    "B8A": "nir08",
    "B09": "watervapour",
    "B10": "cirrus",
    "B11": "swir1",
    "B12": "swir2",
}
LANDSAT_TM = dict(zip((1, 2, 3, 4, 5, 7), CORE, strict=True))
LANDSAT_OLI = dict(enumerate(("coastal", *CORE), start=1))


def plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def known_name(text: str) -> str | None:
    """The band that a description such as "Near-infrared" or "Band 3 (Red)" names, if just one."""
    whole = _ALIASES.get(plain(text), plain(text))
    if whole in KNOWN:
        return whole
    words = re.findall(r"[a-z]+|\d+", text.lower())
    found, start = set(), 0
    while start < len(words):
        # The longest run of words wins, so that "red edge 2" is not read as "red".
        runs = ((n, "".join(words[start : start + n])) for n in (3, 2, 1))
        length, name = next(((n, r) for n, r in runs if len(r) > 1 and _ALIASES.get(r, r) in KNOWN), (1, None))
        if name:
            found.add(_ALIASES.get(name, name))
        start += length
    return found.pop() if len(found) == 1 else None


def names_from_labels(labels: Sequence[str]) -> list[str | None]:
    """Names for labels such as B8A or SR_B4, where the set of them fits one sensor only."""
    codes = [re.fullmatch(r"(sr)?b(?:and)?0?(\d+a?)", plain(label)) for label in labels]
    numbers = [code[2] if code else "" for code in codes]
    seen = set(numbers) - {""}
    table: Mapping[str, str] = {}
    if any(code and code[1] for code in codes):
        landsat = LANDSAT_OLI if "6" in seen else LANDSAT_TM if {"1", "5", "7"} <= seen else {}
        table = {str(number): name for number, name in landsat.items()}
    elif "8a" in seen or ({"2", "3", "4", "8"} <= seen and not seen & {"5", "6", "7"}):
        table = {code[1:].lstrip("0").lower(): name for code, name in SENTINEL2.items()}
    return [table.get(number) for number in numbers]


def names_from_wavelengths(micrometres: Sequence[float]) -> list[str]:
    """Each name goes to the band nearest its usual centre; the rest are called "712nm"."""
    names = [f"{round(centre * 1000)}nm" for centre in micrometres]
    for name, (usual, low, high) in _WAVELENGTHS.items():
        if fitting := [i for i, centre in enumerate(micrometres) if low <= centre < high]:
            names[min(fitting, key=lambda i: abs(micrometres[i] - usual))] = name
    return with_a_nir(names)


def with_a_nir(names: list[str]) -> list[str]:
    """Landsat's only near-infrared band lies where Sentinel-2 has its second."""
    return names if "nir" in names else ["nir" if name == "nir08" else name for name in names]


def parse_band_list(given: str | Sequence[str]) -> tuple[str, ...]:
    """The names in `--bands`; a dash leaves a band out."""
    if isinstance(given, str):
        given = re.split(r"[,;]", given) if re.search(r"[,;]", given) else given.split()
    names = []
    for word in filter(None, map(str.strip, given)):
        name = SKIP if word == SKIP else known_name(word) or plain(word)
        near = difflib.get_close_matches(name, KNOWN, cutoff=0.75)
        if not name or (name not in KNOWN and near and not name[-1].isdigit()):
            raise SettingError(f"--bands: '{word}' is no band name. The names are {', '.join(KNOWN)}.")
        if name != SKIP and name in names:
            raise SettingError(f"--bands names {name} twice. Give each band once, or '{SKIP}' to leave one out.")
        names.append(name)
    if not set(names) - {SKIP}:
        raise SettingError("--bands names no band. Give the files' band order, such as red,green,blue,nir.")
    return tuple(names)


def usual_bands(names: Sequence[str]) -> tuple[str, ...]:
    """Those worth reading unless a model asks for more."""
    if len(set(names) & set(CORE)) < 4:
        return tuple(names)
    return tuple(name for name in names if name not in _SECONDARY)


def display_bands(names: Sequence[str]) -> tuple[str, ...]:
    """The bands to show as red, green and blue, or the one to show as grey."""
    for choice in (RGB, ("nir", "red", "green"), ("swir2", "nir", "red"), ("swir1", "nir", "red")):
        if set(choice) <= set(names):
            return choice
    return tuple(names[2::-1]) if len(names) >= 3 else (names[0],)
