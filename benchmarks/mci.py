"""MCI: python -m benchmarks.mci times the paper's size; given a BUNDLE, it scores that instead.

The bundle is scored on the captioned test crops of the LEVIR sample, and checked against pycocoevalcap there.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.networks import apart, median_seconds
from benchmarks.timing import unit_seconds, with_places

LEVIR_MCI_WORDS = 464
PAPERS_LONGEST_SENTENCE = 41
SAME = "the scene is the same as before"


def pair_seconds(beams: int) -> float:
    """A mask and a sentence in float32. Untrained, it never stops, so the sentence has the paper's greatest length."""
    import torch

    from landshift.nn import build
    from landshift.nn.devices import for_inference
    from landshift.nn.mci.search import beam_search
    from landshift.nn.mci.vocabulary import END

    net = build("mci", classes=3, vocabulary=[str(number) for number in range(LEVIR_MCI_WORDS)])
    branch, dates = for_inference(net, bfloat16=False)[0].captions, torch.randn(2, 1, 3, 256, 256)
    branch.decoder.head.bias.data[END] = -1e4

    def both() -> None:
        _, view = net.look(*dates)
        beam_search(branch.decoder, branch(view), beams=beams, max_words=PAPERS_LONGEST_SENTENCE)

    with torch.inference_mode():
        return median_seconds(both, 11)


def largest_gap(ours: dict[str, float], sentences: list[str], references: list[tuple[str, ...]]) -> float:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    both = dict(enumerate(map(list, references))), {index: [one] for index, one in enumerate(sentences)}
    theirs = {f"bleu{order}": score for order, score in enumerate(Bleu().compute_score(*both, verbose=0)[0], 1)}
    theirs |= {"rouge_l": Rouge().compute_score(*both)[0], "cider": Cider().compute_score(*both)[0]}
    return max(abs(ours[key] - score) for key, score in theirs.items())


def print_scores(bundle: Path, levir: Path) -> None:
    from landshift.evaluation.captions.evaluate import CaptionBench
    from landshift.experiments.caption_runs import predict_captions

    bench = CaptionBench(levir, "test")
    references = [example.captions for example in bench.files.examples]
    with tempfile.TemporaryDirectory() as folder:
        written = predict_captions(levir, Path(folder, "written.json"), split="test", model=bundle).sentences
        for name, sentences in ((bundle.name, written), (f"always '{SAME}'", dict.fromkeys(written, SAME))):
            (file := Path(folder, "scored.json")).write_text(json.dumps(sentences))
            found = bench.score(predictions=file)
            for group, (pairs, scores) in ((key, (one.pairs, one.scores)) for key, one in found.groups.items()):
                print(f"{name}, {group} {pairs}: BLEU-4 {scores['bleu4']:.3f}, CIDEr-D {scores['cider']:.3f}")
            gap = largest_gap(found.scores(), [*sentences.values()], references)
            print(f"  {len(set(sentences.values()))} different sentences; within {gap:.0e} of pycocoevalcap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", nargs="?", type=Path)
    options = with_places(parser).parse_args()
    if options.bundle:
        print_scores(options.bundle, options.data / "levir")
        return
    unit = unit_seconds(options)
    print(f"U = {unit:.4f} s")
    for beams in (1, 3):
        print(f"A mask and a sentence, {beams} beam(s): {apart(pair_seconds, beams) / unit:.2f} U", flush=True)


if __name__ == "__main__":
    main()
