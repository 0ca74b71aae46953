"""Making a server's words safe to show."""


def printable(text: str) -> str:
    """On one line, without codes that a terminal would obey."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
