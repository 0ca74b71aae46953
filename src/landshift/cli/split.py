"""`landshift split`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.data_flags import DataFlags
from landshift.cli.options import AsJson
from landshift.datasets.options import AS_FOUND


def split(
    dataset: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    by: Literal["auto", "scene", "block"] = "auto",
    val: float = 0.15,
    test: float = 0.15,
    gap: int = 32,
    block: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    data: DataFlags = None,
    as_json: AsJson = False,
) -> None:
    """Divide a data set into train, val and test, so that no two share any ground.

    Args:
        dataset: A folder of labelled pairs. Any splits that it has are pooled.
        out: The folder of the new data set: a list of the pairs, which stay where they are.
        by: Whole scenes, or blocks of each; auto takes blocks where there are few scenes.
        val: The share for validation.
        test: The share for testing.
        gap: Pixels left out between blocks.
        block: The side of square blocks in pixels; by default each split takes one strip of a scene.
        seed: For dealing out scenes and square blocks.
        overwrite: Replace an earlier split in that folder.
    """
    from landshift.datasets.resplit import split_dataset

    with progress_bars() as progress:
        done = split_dataset(
            dataset.expanduser(),
            out.expanduser(),
            data or AS_FOUND,
            val=val,
            test=test,
            by=by,
            gap_px=gap,
            block_px=block,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    for survey in done.surveys:
        if survey.keys and not survey.pixels[:, 1:-1].any():
            tell(f"Warning: The {survey.files.name} split has no change. Try another --seed, --block or --gap.")
    if as_json:
        splits = {
            survey.files.name: {**survey.as_json(), "names": [example.name for example in survey.files.examples]}
            for survey in done.surveys
        }
        print_json({"dataset": str(out), "how": done.how, "splits": splits})
        return
    say(f"{dataset} was split {done.how}.")
    for survey in done.surveys:
        say(survey.describe())
