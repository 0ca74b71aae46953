"""From a data set's captions to a vocabulary, and to the sentences that each pair teaches."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from landshift.datasets.loading import LoadedSplit
from landshift.errors import DatasetError
from landshift.evaluation.captions.scores import NO_CHANGE
from landshift.evaluation.captions.words import Words, split_words
from landshift.nn.mci.network import MAX_WORDS
from landshift.training.captions.consensus import agreed_sentences
from landshift.training.captions.mirrors import MIRRORS, Mirror
from landshift.training.recipe import Captions

log = logging.getLogger(__name__)

LARGEST_PAIR_PX = 1024


def caption_settings(training: LoadedSplit, how: Captions, known: Sequence[str] = ()) -> dict[str, Any]:
    """What the network takes from the captions. `known` words keep their tokens."""
    captioned = [example for example in training.files.examples if example.captions]
    if not captioned:
        log.info("%s has no captions, so the network learns masks alone.", training.files)
        return {}
    counts = Counter(word for example in captioned for sentence in example.captions for word in split_words(sentence))
    words = sorted(word for word, count in counts.items() if count >= how.least_count)
    if not words:
        raise DatasetError(
            f"No word comes up {how.least_count} times in the captions of {training.files}. "
            "Add captions, or lower least_count under [captions] in the recipe."
        )
    for mirror in mirrors_for(words, how):
        words += map(mirror.word, tuple(words))
    side_px = next(max(scene.label.shape) for scene in training.scenes if scene.captions)
    pieces = zip(training.files.examples, training.survey.pieces, strict=True)
    if side_px > LARGEST_PAIR_PX or any(one.captions and cut != (one.window,) for one, cut in pieces):
        log.warning(
            "Warning: sentences are learnt from pairs of up to %d px, and these are larger, so the network learns "
            "masks alone. Cut the pairs into tiles, and caption those.",
            LARGEST_PAIR_PX,
        )
        return {}
    return {"vocabulary": list(dict.fromkeys([*known, *words])), "pair_px": side_px}


def mirrors_for(words: Collection[str], how: Captions) -> list[Mirror]:
    return [mirror for mirror in MIRRORS if how.mirror and mirror.suits(set(words))]


def taught_sentences(captions: Sequence[Sequence[str]], consensus: int) -> list[list[Words]]:
    """For each pair; none if its captions have no words. As in the paper, unchanged pairs all teach one sentence."""
    split = [[words[: MAX_WORDS - 1] for words in map(split_words, several) if words] for several in captions]
    taught = [[NO_CHANGE] if NO_CHANGE in several else several for several in split]
    changed = [pair for pair, several in enumerate(taught) if several and several != [NO_CHANGE]]
    if consensus and changed:
        for pair, agreed in zip(changed, agreed_sentences([taught[pair] for pair in changed], consensus), strict=True):
            taught[pair] = agreed
    return taught
