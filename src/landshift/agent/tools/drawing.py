"""Pictures of the map, and charts of its figures."""

from typing import Literal

from landshift.agent.session import Session
from landshift.agent.tools.breakdown import MOST_ROWS, Breakdown, Grouping
from landshift.agent.tools.selection import OfPatches
from landshift.agent.tools.tool import Outcome
from landshift.agent.views import view
from landshift.errors import SettingError
from landshift.results.staging import write_whole


class Draw(OfPatches):
    """Save a picture: the change over the later image, the mask alone, both dates, or a chart."""

    name = "draw"
    writes = True
    picture: Literal["overlay", "mask", "dates", "histogram", "chart"] = "overlay"
    """The histogram is of patch sizes."""
    by: Literal[Grouping, "patch"] = "class"
    """The bars of a chart."""

    def run(self, session: Session) -> Outcome:
        png, shows = self._drawn(session)
        path = session.workspace.new_path(f"{self.picture}.png")
        write_whole(path, png)
        name = session.workspace.name_of(path)
        return Outcome(f"I drew {shows}: {name}", {"file": name}, [path])

    def _drawn(self, session: Session) -> tuple[bytes, str]:
        survey = session.survey
        chosen = self.chosen(survey)
        units = chosen.ground.units
        if self.picture in ("overlay", "mask", "dates"):
            outlined = chosen if self.picks_patches or self.kind or self.zone or self.part else None
            shows = {"overlay": "the change over the later image", "mask": "the change mask", "dates": "both dates"}
            drawn = view(survey, self.picture, outlined)
            return drawn, shows[self.picture] + f", with the {chosen.label} outlined" * bool(outlined)
        # Matplotlib takes as long to load as all the rest.
        from landshift.agent import charts

        if self.picture == "chart" and self.by != "patch":
            if self.picks_patches:
                raise SettingError(f"A chart by {self.by} takes all patches. I can chart chosen patches one by one.")
            rows = Breakdown.like(self, self.by).rows(survey)[:MOST_ROWS]
            title = f"{chosen.kind.name}{chosen.ground.where} by {self.by}"
            return charts.bars({row.name: row.size for row in rows}, units, title), f"a chart of {title}"
        if not len(chosen.positions):
            raise SettingError(f"There is no patch{chosen.terms}, so there is nothing to chart.")
        if self.picture == "histogram":
            title = f"the sizes of the {chosen.label}"
            return charts.histogram(chosen.sizes, units, title), f"a histogram of {title}"
        bars = dict(zip(map("patch {}".format, chosen.patches["region"][:MOST_ROWS]), chosen.sizes, strict=False))
        title = f"the first {MOST_ROWS} of " * (len(chosen.positions) > MOST_ROWS) + f"the {chosen.label}"
        return charts.bars(bars, units, title), f"a chart of {title}"
