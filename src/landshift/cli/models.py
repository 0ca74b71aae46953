"""`landshift models`."""

from dataclasses import asdict

from landshift.cli.console import print_json, say, say_facts
from landshift.cli.options import AsJson


def models(*, as_json: AsJson = False) -> None:
    """List the models at hand, with what each finds, its scores and its licence."""
    from landshift.detectors.registry import model_names, open_detector

    found = [open_detector(name).info for name in model_names()]
    if as_json:
        print_json({"models": [{k: v for k, v in asdict(info).items() if k != "edition"} for info in found]})
        return
    for info in found:
        scores = [
            f"{data}: " + ", ".join(f"{metric} {value:.3f}" for metric, value in metrics.items())
            for data, metrics in info.scores.items()
        ]
        say_facts(
            info.name,
            {
                "Finds": f"{info.finds}. {info.sees}",
                "Bands": ", ".join(info.bands),
                "Trained on": info.training_data or "nothing",
                "Scores": "; ".join(scores) or "in docs/benchmarks.md",
                "Settings": ", ".join(info.settings),
                "Licence": info.licence,
            },
        )
        say("")
