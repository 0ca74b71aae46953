"""Which band of one date answers to which of the other."""

from dataclasses import replace

from landshift.errors import ImageryError
from landshift.imagery.bands import KNOWN, RGB
from landshift.imagery.image import Image


def match_bands(before: Image, after: Image) -> tuple[Image, Image, tuple[str, ...], list[str]]:
    """Both images with their bands named alike, the names that they share, and what was assumed."""
    first, second = before.band_names, after.band_names
    named = [_is_named(image) for image in (before, after)]
    shared = [name for name in first if name in second]
    notes = []
    if not (all(named) and set(shared) & set(KNOWN)) and set(first) != set(second):
        if len(first) != len(second) or all(named):
            raise ImageryError(
                f"The bands cannot be matched: {before.label} has {_listed(first)}, and {after.label} has "
                f"{_listed(second)}. Name them with --bands, and with --after-bands if the two files differ."
            )
        guide, follower = (after, before) if named[1] else (before, after)
        if any(named):
            notes.append(
                f"{follower.label} does not name its bands, so they were taken to be those of {guide.label}, in "
                f"the same order ({', '.join(guide.band_names)}). If they are not, use --bands or --after-bands."
            )
        shared = list(guide.band_names)
        before, after = _renamed(before, shared), _renamed(after, shared)
    if not any(named) and len(shared) == 3 and {s.named_by for s in before.scenes + after.scenes} == {"position"}:
        notes.append("The images do not name their three bands: red, green, blue was assumed. If not, use --bands.")
        shared = list(RGB)
        before, after = _renamed(before, shared), _renamed(after, shared)
    # One order, whatever the files' own, so that the same imagery always gives the same map.
    shared.sort(key=lambda name: (*RGB, *KNOWN, name).index(name))
    return before, after, tuple(shared), notes


def _is_named(image: Image) -> bool:
    return any(name in KNOWN for name in image.band_names)


def _renamed(image: Image, names: list[str]) -> Image:
    new = dict(zip(image.band_names, names, strict=True))
    scenes = (s.with_bands(lambda band: replace(band, name=new.get(band.name, band.name))) for s in image.scenes)
    return replace(image, scenes=tuple(scenes))


def _listed(names: tuple[str, ...]) -> str:
    shown = ", ".join(names[:13]) + ("…" if len(names) > 13 else "")
    return f"{len(names)} band{'s' * (len(names) != 1)} ({shown})"
