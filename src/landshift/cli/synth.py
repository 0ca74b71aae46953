"""`landshift synth`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say_facts
from landshift.cli.options import AsJson


def synth(
    source: Path,
    /,
    *more: Path,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    masks: Path | None = None,
    kind: Literal["buildings", "forest"] | None = None,
    count: int = 200,
    size: int = 256,
    pixel_size: float | None = None,
    off_nadir: Literal["small", "big"] | None = None,
    hold_out: float = 0,
    seed: int = 0,
    workers: int | None = None,
    as_json: AsJson = False,
) -> None:
    """Compose labelled pairs from single-date imagery, for train.

    Args:
        source: Images with masks or polygons of buildings or forest; or a labelled data set, for its buildings.
        more: Further sources of the same kind.
        out: A new folder for the pairs.
        masks: The source's masks or polygons, where they do not lie in it: a file or a folder.
        kind: What is marked. By default buildings, or forest if the pixels are over 2 m.
        count: How many pairs.
        size: Their side, in pixels.
        pixel_size: Of the pairs, in metres. By default the source's, but no finer than 0.5.
        off_nadir: How far buildings lean on one date: up to 10°, or 15° to 35°. By default, both.
        hold_out: The share of the pairs and of the ground that makes a validation split.
        seed: The same seed gives the same pairs.
        workers: Threads; by default one for each core.
    """
    from landshift.datasets.synthetic.synth import PREVIEW_FILE
    from landshift.datasets.synthetic.synth import synth as run

    with progress_bars() as progress:
        made = run(
            [path.expanduser() for path in (source, *more)],
            out.expanduser(),
            masks=masks and masks.expanduser(),
            kind=kind,
            count=count,
            size_px=size,
            pixel_size_m=pixel_size,
            off_nadir=off_nadir,
            hold_out=hold_out,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    if as_json:
        print_json({"dataset": str(out), **asdict(made)})
        return
    say_facts(
        f"Wrote {out}",
        {
            "Pairs": ", ".join(f"{number:,} in {split}" for split, number in made.pairs.items()) + f", of {made.kind}",
            "Pixels": ", ".join(f"{share:.1%} {name}" for name, share in made.class_shares.items()),
            "Look at": str(out / PREVIEW_FILE),
            "Next": f"landshift train {out if hold_out else f'DATASET --synthetic {out}'} -o BUNDLE",
        },
    )
