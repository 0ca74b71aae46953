"""The desks of all tabs."""

import datetime
import secrets
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from landshift.agent.workspace import OUTPUT_FOLDER, Workspace
from landshift.allocator import give_back
from landshift.web.desk import Desk

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

_REST_AFTER_S = 120
_FORGET_AFTER_S = 12 * 3600


class Desks:
    def __init__(self, folder: Path, endpoint: "Endpoint | None", upload_limit_bytes: int) -> None:
        whole = Workspace(folder)
        self.folder, self.upload_limit_bytes, self._endpoint = whole.folder, upload_limit_bytes, endpoint
        # While this server runs, its tabs' folders are closed to one another. The next one can open them all.
        name = f"{datetime.datetime.now():%Y-%m-%d-%H%M}-{secrets.token_hex(2)}"
        self._tabs_folder = whole.path(OUTPUT_FOLDER) / name
        self._by_tab: dict[str, Desk] = {}
        self._numbers = count(1)

    def of_tab(self, tab: str) -> Desk:
        if tab not in self._by_tab:
            output = self._tabs_folder / f"tab-{next(self._numbers)}"
            self._by_tab[tab] = Desk(Workspace(self.folder, output, hidden=[self._tabs_folder]), self._endpoint)
        return self._by_tab[tab]

    def by_key(self, key: str) -> Desk | None:
        return next((desk for desk in list(self._by_tab.values()) if desk.key == key), None)

    def tidy(self) -> None:
        """Free what closed tabs hold. Their runs finish first, and their files stay."""
        for tab, desk in list(self._by_tab.items()):
            away_s = 0 if desk.jobs else time.monotonic() - desk.seen
            if away_s > _FORGET_AFTER_S:
                self._by_tab.pop(tab).close()
            elif away_s > _REST_AFTER_S:
                desk.rest()
        give_back()

    def close(self) -> None:
        for desk in self._by_tab.values():
            desk.cancel()
        for desk in self._by_tab.values():
            desk.close()
