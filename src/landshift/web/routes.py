"""What the page fetches and sends beside its socket: tiles, points, files, uploads. A tab's key leads to its own."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path as FilePath
from tempfile import TemporaryDirectory
from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import FileResponse
from rasterio.errors import RasterioError
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect

from landshift.analysis.sentence import figure
from landshift.errors import LandshiftError
from landshift.web.checking import Checking
from landshift.web.desk import Desk
from landshift.web.desks import Desks
from landshift.web.order import DATES

GEOJSON_FILE = "regions.geojson"
MOST_UPLOADED_FILES = 200
_LONGEST_NAME_BYTES = 200
_UNPORTABLE = re.compile(r'[<>:"|?*]')
# Each backdrop and layer has an address of its own.
_FOREVER = {"cache-control": "private, max-age=31536000, immutable"}


def size_in_words(size: int) -> str:
    return f"{figure(size / 1e9)} GB" if size >= 1e9 else f"{figure(size / 1e6)} MB"


def tab_routes(desks: Desks) -> APIRouter:
    router = APIRouter(prefix="/tabs/{key}")

    async def find_desk(key: str) -> Desk:
        if (desk := desks.by_key(key)) is None:
            raise HTTPException(404, "This tab's work is no longer open. Reload the page.")
        return desk

    OwnDesk = Annotated[Desk, Depends(find_desk)]  # noqa: N806

    @router.get("/tiles/{version}/{name}/{zoom}/{col}/{row}")
    def tile(
        desk: OwnDesk, version: str, name: str, zoom: Annotated[int, Path(ge=-14, le=4)], col: int, row: int
    ) -> Response:
        shown, picture = desk.shown, None
        try:
            if shown and name in DATES and version == shown.backdrop.id:
                picture = shown.backdrop.tile(DATES.index(name), zoom, col, row)
            elif shown and shown.layer and version == shown.layer.id:
                picture = shown.layer.tile(zoom, col, row)
        except (LandshiftError, RasterioError) as error:
            if shown is desk.shown:  # else its files have just been replaced
                desk.problem = str(error)
        if picture is None:
            return Response(status_code=204)
        return Response(picture, media_type="image/jpeg" if name in DATES else "image/png", headers=_FOREVER)

    @contextmanager
    def checking(desk: Desk, version: str, number: int) -> Iterator[Checking]:
        if (work := desk.checking) is None or work.id != version or not 0 <= number < len(work.places):
            raise HTTPException(404, "These points are no longer open. Reload the page.")
        try:
            yield work
        except LandshiftError as error:
            raise HTTPException(409, str(error)) from error

    @router.get("/points/{version}/{number}/{date}")
    def point(desk: OwnDesk, version: str, number: int, date: Annotated[int, Path(ge=0, le=1)]) -> Response:
        with checking(desk, version, number) as work:
            return Response(work.picture(number, date), media_type="image/png", headers=_FOREVER)

    @router.put("/points/{version}/{number}", status_code=204)
    def label_point(desk: OwnDesk, version: str, number: int, label: str) -> None:
        with checking(desk, version, number) as work:
            work.label(number, label)

    @router.get("/files/{number}")
    def file(desk: OwnDesk, number: int) -> Response:
        path = desk.offered[number] if 0 <= number < len(desk.offered) else None
        if path is None or not (desk.workspace.holds(path) and path.is_file()):
            raise HTTPException(404, "That file is no longer here.")
        # Always as an attachment: a report from elsewhere must not run as a page of this server.
        return FileResponse(path, filename=path.name, headers={"cache-control": "no-store"})

    @router.get("/regions/{version}")
    def regions(desk: OwnDesk, version: str) -> Response:
        if (layer := desk.layer) is None or layer.id != version:
            raise HTTPException(404, "That map is no longer shown.")
        scratch = TemporaryDirectory(prefix="landshift-")
        try:
            with desk.workspace.confined():
                layer.result.to_geojson(path := FilePath(scratch.name, GEOJSON_FILE))
        except LandshiftError as error:
            scratch.cleanup()
            raise HTTPException(409, str(error)) from error
        return FileResponse(path, filename=path.name, background=BackgroundTask(scratch.cleanup))

    @router.put("/uploads/{batch}", status_code=204)
    async def upload(desk: OwnDesk, batch: str, name: str, request: Request) -> None:
        """One of the files that together are a date. If any fails, all are removed."""
        try:
            if batch not in desk.uploads:
                desk.uploads[batch] = desk.workspace.new_path("upload")
                desk.uploads[batch].mkdir()
            await _receive(request, desk.uploads[batch], name, desks.upload_limit_bytes)
        except (HTTPException, ClientDisconnect, LandshiftError, OSError) as error:
            if batch in desk.uploads:
                shutil.rmtree(desk.uploads.pop(batch), ignore_errors=True)
            if isinstance(error, HTTPException):
                raise
            raise HTTPException(400, f"{name} could not be saved: {getattr(error, 'strerror', error)}") from error

    return router


async def _receive(request: Request, folder: FilePath, name: str, limit_bytes: int) -> None:
    plain = name.isprintable() and not name.startswith(".") and not set(name) & set("/\\")
    if not (plain and 0 < len(name.encode()) <= _LONGEST_NAME_BYTES):
        raise HTTPException(400, f"{name[:60]!r} cannot be the name of a file here. Rename it.")
    sizes = [file.stat().st_size for file in folder.iterdir()]
    too_much = HTTPException(
        413,
        f"An upload may be {size_in_words(limit_bytes)} in {MOST_UPLOADED_FILES} files at most. "
        "Copy larger images into the folder, and choose them there.",
    )
    room = limit_bytes - sum(sizes)
    if len(sizes) >= MOST_UPLOADED_FILES or int(request.headers.get("content-length", 0)) > room:
        raise too_much
    async with await anyio.open_file(folder / _UNPORTABLE.sub("_", name), "xb") as file:
        async for chunk in request.stream():
            if (room := room - len(chunk)) < 0:
                raise too_much
            await file.write(chunk)
