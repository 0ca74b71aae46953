"""`landshift import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, say
from landshift.cli.options import AsJson, NetworkSettings, WithOnnx, parse_typed
from landshift.extras import require_extra


def import_checkpoint(
    checkpoint: Path,
    /,
    *,
    arch: str,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    settings: NetworkSettings = (),
    finds: str = "change",
    pixel_size: float | None = None,
    licence: str | None = None,
    prompt_table: Path | None = None,
    onnx: WithOnnx = True,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Turn a published MambaBCD or SynerCD checkpoint into a bundle.

    Args:
        checkpoint: The .pth, .pt or .safetensors file. Nothing in it is run.
        arch: mambabcd-tiny, mambabcd-small, mambabcd-base or synercd.
        out: The bundle's folder.
        finds: What it was trained to find, such as "building change".
        pixel_size: Metres, of its training data; detect then resamples imagery to it.
        licence: The terms to state with its results.
        prompt_table: For synercd: a .npy of its prompts' embeddings, in place of a text encoder.
        overwrite: Replace a bundle that is already there.
    """
    require_extra("torch")
    from landshift.training.importing import import_checkpoint as run

    card = run(
        checkpoint.expanduser(),
        arch.lower(),
        out.expanduser(),
        settings=parse_typed(settings),
        finds=finds,
        pixel_size_m=pixel_size,
        licence=licence,
        prompt_table=prompt_table and prompt_table.expanduser(),
        onnx=onnx,
        overwrite=overwrite,
    )
    if as_json:
        print_json({"bundle": str(out), **card.model_dump(mode="json")})
    else:
        say(f"Wrote {out}. Next: landshift detect BEFORE AFTER -o result --model {out}")
