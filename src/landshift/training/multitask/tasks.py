"""What each stage of a recipe learns, given what the network and the data allow."""

from collections.abc import Sequence

from landshift.errors import SettingError
from landshift.training.captions.lessons import PAIR_PX
from landshift.training.recipe import Stage, Task

_BRANCHES: dict[Task, str] = {"mask": "masks", "caption": "captions"}
_CAPTION_MEASURES = ("bleu4", "cider")
_VIEW_COST_PX = 64
"""A pair's kept features cost about as much time as a crop of this size."""


def with_tasks(stages: Sequence[Stage], *, captions: bool) -> list[Stage]:
    """Those that have something to learn. Each freezes the other task's branch, and selects by its own measures."""
    fitted = []
    for stage in stages:
        tasks = [task for task in _BRANCHES if task in stage.tasks and (captions or task == "mask")]
        if not tasks:
            continue
        measures = [
            measure
            for measure in stage.schedule.select.split("+")
            if ("caption" if measure in _CAPTION_MEASURES else "mask") in tasks
        ]
        known = {
            "freeze": [
                *stage.schedule.freeze,
                *(_BRANCHES[task] for task in _BRANCHES if captions and task not in tasks),
            ],
            "select": "+".join(measures) or ("f1" if "mask" in tasks else "cider"),
        }
        fitted.append(stage.model_copy(update={"tasks": tasks, "schedule": stage.schedule.model_copy(update=known)}))
    if not fitted:
        raise SettingError("The recipe teaches only captions, which need --arch mci and captioned pairs.")
    return fitted


def on_views(stage: Stage) -> bool:
    """Whether only the caption branch learns, so that what it is shown of a pair never changes."""
    return stage.tasks == ["caption"] and "encoder" in stage.schedule.freeze


def cost_px(stage: Stage) -> int:
    """The side of a crop that takes as long as one item of the stage's batches."""
    if "caption" not in stage.tasks:
        return stage.schedule.crop_px
    return _VIEW_COST_PX if on_views(stage) else PAIR_PX
