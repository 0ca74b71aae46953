"""`landshift serve`."""

import os
import sys
import threading
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import tell
from landshift.cli.language import LanguageOptions, named_endpoint
from landshift.errors import SettingError
from landshift.extras import require_extra


def serve(
    folder: Path = Path(),
    /,
    *,
    port: int = 8080,
    host: str = "127.0.0.1",
    name: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    upload_limit: float = 4000,
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True,
    language: LanguageOptions | None = None,
) -> None:
    """Open the web app: a map with its chat, and a page for writing captions.

    Args:
        folder: Holds the images, results and data sets. The app reaches nothing outside it.
        port: 0 takes any that is free.
        host: The address to listen on. Any but this machine's own needs a token, which is printed, or taken from
            LANDSHIFT_TOKEN.
        name: A further host name by which the server is reached. May be repeated.
        upload_limit: Megabytes, for the files of one date together.
        browser: Open a tab, when started from a terminal.
    """
    if not 0 < upload_limit < 1e9:
        raise SettingError(f"--upload-limit is {upload_limit:g}. Give megabytes, above 0.")
    require_extra("web")
    import webbrowser

    from landshift.web import server

    def announce(address: str) -> None:
        print(address, flush=True)
        tell(f"Open that address to work with {folder.resolve()}. Ctrl-C stops the server.")
        # Without a desktop, Python would start a text browser in this terminal.
        desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if browser and desktop and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with named_endpoint(language) as endpoint:
        server.serve(
            folder,
            host=host,
            port=port,
            names=name,
            token=os.environ.get("LANDSHIFT_TOKEN"),
            upload_limit_bytes=round(upload_limit * 1e6),
            endpoint=endpoint,
            announce=announce,
        )
