"""A result as a notebook shows it."""

from landshift.analysis.sentence import Amount, percent
from landshift.results.glance import Glance
from landshift.results.pages import page_templates
from landshift.results.report import period
from landshift.results.result import Result, stored_aoi, stored_grid

_SIDE_PX = 480


def notebook_html(result: Result) -> str:
    summary, grid = result.summary, stored_grid(result)
    glance = Glance(grid, summary.frame or grid.window, _SIDE_PX)
    dates = glance.dates(result)
    aoi = stored_aoi(result, grid)
    colours = {item.value: item.colour for item in summary.classes}
    names = [
        " · ".join(filter(None, [name, period(image.dates)]))
        for name, image in (("Before", summary.inputs.before), ("After", summary.inputs.after))
    ]
    pictures = dict(zip(names, dates, strict=False))
    pictures["Change"] = glance.with_map(dates[1] if dates else None, result.change_path, colours, aoi)
    return (
        page_templates()
        .get_template("notebook.html")
        .render(
            s=summary,
            folder=result.folder,
            pictures={name: glance.url(picture) for name, picture in pictures.items()},
            amount=lambda px, ha: Amount("", px, ha),
            percent=percent,
        )
    )
