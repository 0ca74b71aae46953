"""Which addresses count as endpoints, and which key each may be sent."""

import ipaddress
import os
from urllib.parse import SplitResult, urlsplit

from landshift.errors import SettingError

_OPENAI_URL = "https://api.openai.com/v1"
_PORTS = {"http": 80, "https": 443}
_EXAMPLE = "Give its base URL, such as http://localhost:11434/v1."


def base_url(text: str) -> str:
    """The messages do not repeat the text, which may hold a secret."""
    parts = _parts(text)
    if parts is None:
        raise SettingError(f"--endpoint is not an http or https address. {_EXAMPLE}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise SettingError(
            "--endpoint holds a password or a query, which would show in messages. "
            "Give the plain base URL, and name the variable that holds the key with --key-env."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"


def key_for(url: str, key_env: str | None) -> str | None:
    """The key in the variable that the user named; else OPENAI_API_KEY, but only for the server that it is for."""
    if key_env is None:
        home = _parts(os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL)
        if home is None or _origin(home) != _origin(urlsplit(url)):
            return None
    key = os.environ.get(key_env or "OPENAI_API_KEY", "").strip()
    if key_env is not None and not key:
        raise SettingError(
            "The environment variable that --key-env names is not set. Give the variable's name, not the key itself."
        )
    if not (key.isascii() and key.isprintable()):
        raise SettingError(f"{key_env or 'OPENAI_API_KEY'} holds characters that no key has. Set it again.")
    return key or None


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _parts(text: str) -> SplitResult | None:
    try:
        parts = urlsplit(text.strip())
        return parts if parts.scheme in _PORTS and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def _origin(parts: SplitResult) -> tuple[str, str | None, int]:
    return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
