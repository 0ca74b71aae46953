"""Putting a description together from its sources: the map, a trained captioner, a language model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from landshift.analysis.sentence import as_sentence
from landshift.captions.checking import contradiction
from landshift.captions.mapped import Mapped
from landshift.captions.places import PlaceCaption, caption_places, caption_windows, side_seen
from landshift.captions.prompts import Prompt
from landshift.captions.showing import whole_scene
from landshift.captions.trained import Captioner
from landshift.captions.vision import refine, zero_shot
from landshift.detectors.feed import Feed
from landshift.imagery.pair import Pair
from landshift.progress import Progress
from landshift.results.summary import ModelRecord
from landshift.results.thumbnails import Picture

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint


class Description(BaseModel):
    caption: str
    source: Literal["map", "trained", "llm"]
    """Who wrote `caption`."""
    map_caption: str | None = None
    """The map's own sentence; null where no map was made."""
    map_model: ModelRecord | None = None
    places: list[PlaceCaption] = []
    warnings: list[str] = []

    @classmethod
    def of_map(cls, mapped: Mapped) -> "Description":
        summary = mapped.result.summary
        return cls(
            caption=summary.caption,
            source="map",
            map_caption=summary.caption,
            map_model=summary.model,
            warnings=summary.warnings,
        )

    def rewritten(self, caption: str, source: str) -> "Description":
        return self.model_copy(update={"caption": caption, "source": source})

    def warned(self, warning: str) -> "Description":
        return self.model_copy(update={"warnings": [*self.warnings, warning]})


def by_captioner(captioner: Captioner, pair: Pair, mapped: Mapped, places: int) -> Description:
    """Its sentence for a scene that fits its pictures; for a larger one, the map's, over the fullest places."""
    said = Description.of_map(mapped)
    feed = Feed.fit(pair, tuple(captioner.card.bands), captioner.card.pixel_size_m)
    if max(mapped.frame.shape) > side_seen(captioner, feed):
        return said.model_copy(update={"places": caption_places(captioner, feed, pair, mapped, places)})
    (sentence,) = caption_windows(captioner, feed, pair, [mapped.frame])
    said = said.rewritten(sentence, "trained")
    if fault := contradiction(sentence, mapped.facts()):
        return said.warned(f"The captioner and the map disagree: its sentence {fault}.")
    return said


@dataclass(frozen=True)
class Asking:
    endpoint: "Endpoint"
    prompt: Prompt
    workers: int
    progress: Progress

    def without_map(self, pair: Pair) -> Description:
        said = Description(caption="", source="llm", warnings=list(pair.notes))
        return self._unchecked(said, whole_scene(pair, pair.grid.window, self.workers, self.progress))

    def about(self, said: Description, pair: Pair, mapped: Mapped) -> Description:
        pictures = whole_scene(pair, mapped.frame, self.workers, self.progress)
        if self.prompt != "refine":
            return self._unchecked(said, pictures)
        # The map's further sentences, on what was not observed or not looked for, stay as they are.
        draft, _, further = said.caption.partition(". ") if said.source == "map" else (said.caption, "", "")
        refined = refine(self.endpoint, pictures, draft, mapped.facts())
        if refined.kept_draft_because:
            return said.warned(f"{self.endpoint.model} was not used, since {refined.kept_draft_because}.")
        return said.rewritten(f"{as_sentence(refined.sentence)} {further}" if further else refined.sentence, "llm")

    def _unchecked(self, said: Description, pictures: list[Picture]) -> Description:
        sentence = zero_shot(self.endpoint, pictures, self.prompt)
        return said.rewritten(sentence, "llm").warned(
            f"These are {self.endpoint.model}'s own words. Only --prompt refine checks them against a map."
        )
