"""The comparison's figures, as JSON and as one table in Markdown and CSV."""

import re
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from landshift.evaluation.captions.scores import CAPTION_TITLES, METEOR_VARIANT
from landshift.evaluation.metrics import SCORE_TITLES
from landshift.experiments.compare.scoring import Scored
from landshift.experiments.compare.study import Study, Variant
from landshift.tables import table_text

TITLES = SCORE_TITLES | CAPTION_TITLES | {f"changed_{key}": f"{name}, changed" for key, name in CAPTION_TITLES.items()}


@dataclass
class Line:
    """A row's scores: for each data set, one for each seed."""

    variant: Variant
    scored: dict[str, list[Scored]]
    initialisation: str = ""
    models: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def values(self, dataset: str, metric: str) -> list[float]:
        return [one.scores[metric] for one in self.scored[dataset] if metric in one.scores]

    def summary(self, dataset: str, metric: str) -> tuple[float | None, float | None]:
        """The mean, and the standard deviation where there are several seeds."""
        values = self.values(dataset, metric)
        return fmean(values) if values else None, stdev(values) if len(values) > 1 else None

    def cost(self, name: str) -> float | None:
        known = [cost for each in self.scored.values() for one in each if (cost := getattr(one, name)) is not None]
        return min(known, default=None)


_COSTS = {
    "parameters": ("Parameters (M)", 1e6),
    "multiply_adds": ("Multiply-adds (G)", 1e9),
    "ms_per_256_px": ("ms per 256 px", 1),
}


@dataclass(frozen=True)
class Comparison:
    study: Study
    datasets: list[str]
    lines: list[Line]

    @property
    def notes(self) -> list[str]:
        """How the figures came about, and what went wrong."""
        study, everything = (
            self.study,
            [(line, one) for line in self.lines for each in line.scored.values() for one in each],
        )
        notes = [f"Protocol: {'; '.join(dict.fromkeys(one.protocol for _, one in everything))}."] * bool(everything)
        if any(line.variant.row.trained for line in self.lines):
            budget = (
                f"{study.steps:,} steps" if study.steps else f"{study.minutes:g} minutes" if study.minutes else None
            )
            notes.append(f"Each training had {budget}." if budget else "Each training had its recipe's own budget.")
            several = f"Trained rows give the mean ± the standard deviation over {len(study.seeds)} seeds."
            notes.append(several if len(study.seeds) > 1 else "With one seed, small differences mean nothing.")
        if "meteor" in study.metrics:
            notes.append(f"METEOR: {METEOR_VARIANT}.")
        notes += dict.fromkeys(warning for _, one in everything for warning in one.warnings)
        return notes + [f"{line.variant.name} failed: {fault}" for line in self.lines for fault in line.faults]

    def cells(self) -> list[list[str]]:
        """For people: the heading and the rows, without columns that would be empty."""
        several = len(self.datasets) > 1
        columns = {
            "": [line.variant.row.group for line in self.lines],
            "Model": [line.variant.name for line in self.lines],
            "Initialisation": [line.initialisation for line in self.lines],
        }
        for name, (title, unit) in _COSTS.items():
            costs = (line.cost(name) for line in self.lines)
            columns[title] = [
                "" if cost is None else f"{cost / unit:.{0 if cost >= 100 * unit else 2}f}" for cost in costs
            ]
        for dataset in self.datasets:
            for metric in self.study.metrics:
                title = f"{dataset} {TITLES[metric]}" if several else TITLES[metric]
                columns[title] = [_spread(*line.summary(dataset, metric)) for line in self.lines]
        filled = [[title, *column] for title, column in columns.items() if any(column)]
        return [list(row) for row in zip(*filled, strict=True)]

    def as_markdown(self) -> str:
        rows = [[_unmarked(cell) for cell in row] for row in self.cells()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * max(width, 3) for width in widths])
        table = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        notes = [f"- {_unmarked(note)}" for note in self.notes]
        return "\n".join([f"# {_unmarked(self.study.title)}", "", *table, "", *notes, ""])

    def as_json(self) -> dict[str, Any]:
        rows = [row for line in self.lines for row in self._records(line)]
        return {"title": self.study.title, "datasets": self.datasets, "rows": rows, "notes": self.notes}

    def as_csv(self) -> str:
        """For programs: a line for each row and data set, with every score."""
        rows = [{k: v for k, v in row.items() if not isinstance(v, list | dict)} for row in self.as_json()["rows"]]
        header = list(dict.fromkeys(key for row in rows for key in row))
        return table_text([header, *([row.get(key) for key in header] for row in rows)])

    def _records(self, line: Line) -> list[dict[str, Any]]:
        records = []
        for dataset, each in line.scored.items():
            record = {
                "group": line.variant.row.group,
                "name": line.variant.name,
                "dataset": dataset,
                "protocol": each[0].protocol if each else None,
                "initialisation": line.initialisation,
                **{name: line.cost(name) for name in _COSTS},
                "runs": len(each),
            }
            for metric in each[0].scores if each else ():
                record[metric], record[f"{metric}_std"] = line.summary(dataset, metric)
            details = {"models": line.models, "by_run": [one.scores for one in each], "faults": line.faults}
            records.append(record | details | {"ci95": (each[0].ci95 if len(each) == 1 else None) or {}})
        return records


def _spread(mean: float | None, deviation: float | None) -> str:
    return "" if mean is None else f"{mean:.3f}" + ("" if deviation is None else f" ± {deviation:.3f}")


def _unmarked(text: str) -> str:
    return re.sub(r"([\\|<*`\[])", r"\\\1", " ".join(text.split()))
