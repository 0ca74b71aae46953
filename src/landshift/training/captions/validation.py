"""Score a network's sentences on the validation scenes."""

from collections.abc import Iterable, Sequence

from landshift.bundles.bundle import Normalisation
from landshift.datasets.scene import Scene
from landshift.evaluation.captions.scores import score_captions
from landshift.nn.mci.network import MCI
from landshift.nn.mci.writer import Writer
from landshift.nn.scoring import Scorer

Described = tuple[str, tuple[str, ...]]
"""A sentence and its references."""


def describe_scenes(net: MCI, normalisation: Normalisation | None, scenes: Iterable[Scene]) -> list[Described]:
    write = Writer(Scorer(net, normalisation).to(next(net.parameters()).device))
    return [(write(scene.before[None], scene.after[None])[0], scene.captions) for scene in scenes if scene.captions]


def caption_measures(described: Sequence[Described]) -> dict[str, float]:
    scores = score_captions(*zip(*described, strict=True))
    return {key: scores[key] for key in ("bleu4", "cider")}
