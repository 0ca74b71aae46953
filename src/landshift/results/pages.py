"""The templates of every offline page."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def page_templates(*packages: str) -> Environment:
    """Those packages' own, and the report's with its style. Whatever is filled in stays text."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "landshift.results")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
