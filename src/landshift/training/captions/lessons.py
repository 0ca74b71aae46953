"""Batches of whole pairs with their sentences. A crop or a turn would make a sentence false."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError
from landshift.nn.mci.captions import View
from landshift.nn.mci.vocabulary import NULL, Vocabulary
from landshift.progress import Progress
from landshift.training.captions.sentences import LARGEST_PAIR_PX, mirrors_for, taught_sentences
from landshift.training.crops import Batch
from landshift.training.pixels import PixelTable
from landshift.training.recipe import Captions

Item = TypeVar("Item")

PAIR_PX = 256
"""The usual size of a captioned pair. A batch holds fewer of larger ones."""


class Lesson(NamedTuple):
    shown: Batch | View
    """A view where the backbone is frozen."""
    tokens: Tensor
    """(N, sentence, position), padded with NULL."""


class LessonSampler:
    def __init__(self, table: PixelTable, vocabulary: Vocabulary, how: Captions) -> None:
        self._table, self._sentences, self._mirrors = table, how.sentences, mirrors_for(vocabulary.words, how)
        self._starts, self._sizes = table.starts.tolist(), [tuple(size) for size in table.sizes.tolist()]
        self._taught = {
            scene: [torch.tensor(vocabulary.encode(sentence)) for sentence in sentences]
            for scene, sentences in enumerate(taught_sentences(table.captions, how.consensus))
            if sentences and max(self._sizes[scene]) <= LARGEST_PAIR_PX
        }
        if not self._taught:
            raise DatasetError("None of the pairs to train on has captions. Add some, or raise --fraction.")
        self._opposites = [vocabulary.translation(mirror.word) for mirror in self._mirrors]
        self.scenes = list(self._taught)
        self._alike: dict[tuple[int, ...], list[int]] = {}
        for scene in self.scenes:
            self._alike.setdefault(self._sizes[scene], []).append(scene)

    def draw(self, count: int) -> Lesson:
        """Pairs of one size, since a batch is one tensor."""
        size = self._sizes[_choose(self.scenes, 1)[0]]
        scenes = _choose(self._alike[size], max(2, min(count, count * PAIR_PX**2 // (size[0] * size[1]))))
        return self._lesson(scenes, self._whole(scenes))

    def from_views(self, look: Callable[[Batch], View], progress: Progress) -> Callable[[int], Lesson]:
        """Like `draw`, for a frozen backbone, which `look` then runs only once for each pair."""
        views = {}
        for scene in self.scenes:
            with torch.no_grad():
                views[scene] = View(*(values.cpu() for values in look(self._whole([scene]))))
            progress("Looking at the pairs", len(views), len(self.scenes))

        def draw(count: int) -> Lesson:
            scenes = _choose(self.scenes, count)
            return self._lesson(scenes, View(*map(torch.cat, zip(*(views[scene] for scene in scenes), strict=True))))

        return draw

    def _lesson(self, scenes: Sequence[int], shown: Batch | View) -> Lesson:
        sentences = [sentence for scene in scenes for sentence in _choose(self._taught[scene], self._sentences)]
        tokens = pad_sequence(sentences, batch_first=True, padding_value=NULL).unflatten(0, (len(scenes), -1))
        for mirror, opposites in zip(self._mirrors, self._opposites, strict=True):
            chosen = torch.rand(len(scenes)) < 0.5
            shown = type(shown)(*(mirror.images(values, chosen) for values in shown))
            tokens[chosen] = torch.tensor(opposites)[tokens[chosen]]
        return Lesson(shown, tokens)

    def _whole(self, scenes: Sequence[int]) -> Batch:
        pixels, (height, width) = self._table.pixels, self._sizes[scenes[0]]
        rows = torch.stack([pixels[self._starts[scene] :][: height * width] for scene in scenes])
        planes = rows.unflatten(1, (height, width)).permute(0, 3, 1, 2).float()
        known = (planes[:, -1:] != UNLABELLED).float()
        kind = planes[:, -1:] * known
        before, after = (planes[:, :-1] / 255).chunk(2, 1)
        return Batch(before, after, kind.clamp(max=1), known, kind)


def _choose(among: Sequence[Item], count: int) -> list[Item]:
    """With torch's generator, which the loop seeds."""
    return [among[index] for index in torch.randint(len(among), (count,)).tolist()]
