"""`landshift captions`: sentences for a whole data set."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.data_flags import DataFlags
from landshift.cli.language import LanguageOptions, PromptChoice, named_endpoint
from landshift.cli.options import AsJson
from landshift.datasets.options import AS_FOUND

captions = App(help="Add sentences to a data set, choose pairs by their sentences, or predict sentences to score.")

_Out = Parameter(name=["--out", "-o"])


@captions.command(sort_key=0)
def add(
    dataset: Path,
    /,
    *,
    out: Annotated[Path | None, _Out] = None,
    finds: str | None = None,
    seed: int = 0,
    data: DataFlags = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Give each labelled pair four sentences on the severity, place and patches of its change.

    Args:
        dataset: A labelled data set.
        out: The file to write. By default, the data set's own file of captions, or a new captions.json in it.
        finds: What the labels mark, such as "forest loss" or "building change".
        seed: For the choice of words.
        overwrite: Write to a file that exists. The data set's other captions are kept.
    """
    from landshift.datasets.rule_captions import add_rule_captions

    with progress_bars() as progress:
        added = add_rule_captions(
            dataset, out, data=data or AS_FOUND, finds=finds, seed=seed, overwrite=overwrite, progress=progress
        )
    if as_json:
        print_json({"file": str(added.file), "pairs": added.pairs, "example": added.example})
        return
    say(f"Wrote {added.file}. Pairs: {', '.join(f'{count:,} in {split}' for split, count in added.pairs.items())}.")
    say("\n  ".join(["One pair's sentences:", *added.example]))


@captions.command(sort_key=1)
def trees(
    dataset: Path,
    /,
    *,
    out: Annotated[Path, _Out],
    words: str | None = None,
    data: DataFlags = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """List the pairs whose captions speak of trees, for --subset.

    Args:
        dataset: A data set with captions.
        out: The list to write.
        words: Other whole words to look for, with commas between them.
        overwrite: Replace an earlier list.
    """
    from landshift.datasets.trees import TREE_WORDS, write_subset

    sought = TREE_WORDS if words is None else [word.strip() for word in words.split(",") if word.strip()]
    counts = write_subset(dataset, out, words=sought, data=data or AS_FOUND, overwrite=overwrite)
    if as_json:
        print_json(
            {"file": str(out), "splits": {name: {"kept": kept, "pairs": n} for name, (kept, n) in counts.items()}}
        )
        return
    say(f"Kept {', '.join(f'{kept:,} of {total:,} in {split}' for split, (kept, total) in counts.items())}.")
    say(f"To use them, add --subset {out} to train or evaluate.")


@captions.command(sort_key=2)
def predict(
    dataset: Path,
    /,
    *,
    out: Annotated[Path, _Out],
    split: str | None = None,
    model: str = "auto",
    language: LanguageOptions | None = None,
    prompt: PromptChoice = "refine",
    data: DataFlags = None,
    workers: int = 1,
    device: str = "auto",
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Write a sentence for each pair of a split, for `landshift evaluate --predictions`.

    Args:
        dataset: A data set.
        out: The JSON file to write. A language model's replies are kept beside it, so a second run goes on from there.
        split: By default, test or the only one.
        model: Makes the map. A bundle that was trained on captions also writes the sentence.
        workers: Pairs, and so requests, at once.
        device: auto, cpu or cuda, for networks that run in torch.
        overwrite: Replace an earlier file.
    """
    from landshift.experiments.caption_runs import predict_captions

    with named_endpoint(language, out.parent / f"{out.stem}.replies") as endpoint, progress_bars() as progress:
        predicted = predict_captions(
            dataset,
            out,
            split=split,
            data=data or AS_FOUND,
            model=model,
            endpoint=endpoint,
            prompt=prompt,
            workers=workers,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    if unused := predicted.unused:
        name, why = next(iter(unused.items()))
        tell(f"Warning: The language model was not used for {len(unused):,} of the pairs. For {name}, {why}.")
    if as_json:
        print_json({"file": str(out), "pairs": len(predicted.sentences), "unused": unused})
    else:
        say(f"Wrote {out}. Pairs: {len(predicted.sentences):,}.")
