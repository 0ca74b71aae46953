"""The server: NiceGUI's pages and our routes, behind the access checks."""

import inspect
import secrets
import socket
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from nicegui import app as nicegui_app
from nicegui import ui
from rasterio.errors import NotGeoreferencedWarning

from landshift.errors import SettingError
from landshift.imagery.raster import cache_of
from landshift.web.access import Access, is_loopback
from landshift.web.desks import Desks
from landshift.web.pages.captions import CaptionsPage
from landshift.web.pages.check import CheckPage
from landshift.web.pages.frame import open_page
from landshift.web.pages.mapping import MapPage
from landshift.web.routes import tab_routes

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

SHORTEST_TOKEN = 16
_STATIC = Path(__file__).parent / "static"
_TIDY_EVERY_S = 60
# For all tabs together. GDAL would take a twentieth of the memory.
_BLOCK_CACHE_BYTES = 200 * 2**20
# A busy laptop can keep a tab from answering for a good while.
_RECONNECT_S = 60


def serve(
    folder: Path,
    *,
    host: str,
    port: int,
    names: Sequence[str],
    token: str | None,
    upload_limit_bytes: int,
    endpoint: "Endpoint | None",
    announce: Callable[[str], None],
) -> None:
    """Until it is interrupted. `announce` is told the address. Off loopback a token is made if none is given."""
    if token is not None and not (len(token) >= SHORTEST_TOKEN and token.isascii() and token.isalnum()):
        raise SettingError(f"LANDSHIFT_TOKEN must be {SHORTEST_TOKEN} or more letters and digits. Change or unset it.")
    desks = Desks(folder, endpoint, upload_limit_bytes)
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        known = {name.lower() for name in (host, *names)}
        if not is_loopback(address):
            token = token or secrets.token_hex(16)
            known |= {(own := socket.gethostname().lower()), f"{own}.local"}
        app = _application(desks)
        app.add_middleware(Access, names=known, token=token, cookie=f"landshift-{port}")
        name = socket.gethostname() if address in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=2)
        warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
        nicegui_app.on_startup(lambda: announce(f"http://{name}:{port}/" + (f"?token={token}" if token else "")))
        try:
            with suppress(KeyboardInterrupt), cache_of(_BLOCK_CACHE_BYTES):
                uvicorn.Server(config).run([listener])
        finally:
            desks.close()


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0].rstrip(".")
        raise SettingError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from error


def _application(desks: Desks) -> FastAPI:
    @ui.page("/")
    async def map_page(result: str | None = None) -> None:
        if desk := await open_page(desks, "Map"):
            MapPage(desk, desks.upload_limit_bytes).begin(result)

    @ui.page("/captions", title="Captions · landshift")
    async def captions_page() -> None:
        if desk := await open_page(desks, "Captions"):
            await CaptionsPage(desk).begin()

    @ui.page("/check", title="Check · landshift")
    async def check_page(result: str | None = None, points: str | None = None) -> None:
        if desk := await open_page(desks, "Check"):
            await CheckPage(desk).begin(result, points)

    app = FastAPI(openapi_url=None)
    app.include_router(tab_routes(desks))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/leaflet", StaticFiles(directory=Path(inspect.getfile(ui.leaflet)).parent / "dist" / "leaflet"))
    nicegui_app.timer(_TIDY_EVERY_S, desks.tidy)
    ui.run_with(
        app,
        title="landshift",
        favicon=_STATIC / "icon.svg",
        language="en-GB",
        tailwind=False,
        reconnect_timeout=_RECONNECT_S,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return app
