"""Paths and web addresses, as text."""

from urllib.parse import urlsplit


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_utf8(path: str) -> bool:
    """An archive from Windows can unpack to names that are not."""
    return path.encode(errors="replace").decode() == path


def without_secrets(source: str) -> str:
    """Signed addresses carry a token, which must reach no message or result."""
    if not is_url(source):
        return source
    parts = urlsplit(source)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
