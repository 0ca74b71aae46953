"""Pictures of the scene. They start from the report's, so they are quick and the images need not be at hand."""

import base64

import cv2
import numpy as np
import shapely

from landshift.agent.survey import Survey
from landshift.agent.tools.selection import Chosen
from landshift.errors import ResultError
from landshift.imagery.ground import east_and_north
from landshift.results.pictures import encoded, is_mirrored
from landshift.results.thumbnails import Picture
from landshift.threads import ordered_map

_SIDE_PX, _SIDE_OF_THREE_PX = 1024, 512
_LINE_PX, _LEAST_WIDTH_PX = 26, 420
_OUTLINE, _UNOBSERVED = (255, 255, 0), (150, 150, 150)
_MOST_OUTLINED = 5000


def view(survey: Survey, picture: str, outlined: Chosen | None) -> bytes:
    """A PNG of the "overlay", the "mask" or the "dates", over its legend."""
    page, size = (
        survey.result.report_path.read_bytes(),
        _size(survey, _SIDE_OF_THREE_PX if picture == "dates" else _SIDE_PX),
    )
    needed = ["change map", "later image", "earlier image"][: {"mask": 1, "overlay": 2, "dates": 3}[picture]]
    overlay, *dates = ordered_map(lambda alt: _stored(survey, page, alt, size), needed, len(needed))
    ground = dates[0] if dates else np.zeros_like(overlay[..., :3])
    alpha = overlay[..., 3] * np.float32(1 / 255)
    alpha = np.minimum(alpha * 2, 1) if picture == "mask" else alpha
    drawn = np.asarray(cv2.blendLinear(cv2.cvtColor(overlay, cv2.COLOR_BGRA2BGR), ground, alpha, 1 - alpha), np.uint8)
    keys = [(item.name, tuple(bytes.fromhex(item.colour[1:])[::-1])) for item in survey.summary.classes if item.px]
    keys += [("not observed", _UNOBSERVED)] * bool(survey.summary.unobserved_px)
    if outlined:
        _outline(drawn, outlined)
        keys.append((f"outlined: the {outlined.label}", _OUTLINE))
    if picture == "dates":
        panels = {"Before": dates[1], "After": ground, "Change": drawn}
        drawn = np.hstack([_over_lines(panel, [(title, None)]) for title, panel in panels.items()])
    return encoded(_over_lines(drawn, [*keys]), "png")


def _size(survey: Survey, longest_px: int) -> tuple[int, int]:
    """Width and height, in the proportions of the ground."""
    steps = np.hypot(*east_and_north(survey.grid)) if survey.grid.placed else np.ones(2)
    sides = steps * survey.frame.shape[::-1]
    width, height = np.maximum(np.round(sides * longest_px / sides.max()), 1)
    return int(width), int(height)


def _stored(survey: Survey, page: bytes, alt: str, size: tuple[int, int]) -> Picture:
    end = page.find(f'" alt="The {alt}"'.encode())
    try:
        data = base64.b64decode(page[page.rindex(b"base64,", 0, max(end, 0)) + 7 : end])
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)  # type: ignore[arg-type]
    except (ValueError, cv2.error) as error:
        raise ResultError(f"{survey.result.report_path} has lost its pictures. Run detect again.") from error


def _outline(picture: Picture, chosen: Chosen) -> None:
    survey, frame = chosen.ground.survey, chosen.ground.survey.frame
    rings = shapely.get_exterior_ring(shapely.get_parts(survey.outlines(chosen.positions[:_MOST_OUTLINED])))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    places = (corners - [frame.col, frame.row]) / frame.shape[::-1]
    if is_mirrored(survey.grid):
        places[:, 1] = 1 - places[:, 1]
    points = np.round(places * picture.shape[1::-1] - 0.5).astype(np.int32)
    if len(points):
        cv2.polylines(picture, np.split(points, np.flatnonzero(np.diff(ring)) + 1), True, _OUTLINE, 2)


def _over_lines(picture: Picture, lines: list[tuple[str, tuple[int, ...] | None]]) -> Picture:
    """With a line of text below it for each, after a square of its colour."""
    height, width = picture.shape[:2]
    sheet = np.full((height + _LINE_PX * len(lines) + 6, max(width, _LEAST_WIDTH_PX) + 4, 3), 255, np.uint8)
    sheet[:height, 2 : width + 2] = picture
    for number, (text, colour) in enumerate(lines):
        top = height + 8 + number * _LINE_PX
        if colour:
            sheet[top : top + 16, 8:24] = colour
        cv2.putText(
            sheet, text, (32 if colour else 8, top + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (0, 0, 0), 1, cv2.LINE_AA
        )
    return sheet
