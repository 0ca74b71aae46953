"""What a run starts from: the description of the bundle to be, and its network, new or from `--init`."""

import logging
from collections.abc import Sequence
from typing import Any

import torch

from landshift.bundles.bundle import Bundle, BundleCard, Normalisation
from landshift.datasets.loading import LoadedSplit
from landshift.errors import SettingError
from landshift.nn import build, load
from landshift.nn.mci.network import WORD_TABLES
from landshift.nn.scoring import CENTRE, SPREAD
from landshift.training.captions.sentences import caption_settings
from landshift.training.recipe import CAPTIONING_ARCHITECTURE, USUAL_ARCHITECTURE, Recipe
from landshift.training.stages import Start

log = logging.getLogger(__name__)

_UNNAMED = "change"
_THINGS = {"road", "building"}
"""LEVIR-MCI's classes, which name what changed rather than a change."""


def draft_card(
    recipe: Recipe, training: LoadedSplit, init: Bundle | None, *, name: str, training_data: str
) -> BundleCard:
    """All but what validation decides. The recipe's word goes before the data's, and that before `init`'s."""
    said, old, bands = recipe.model, init and init.card, list(training.bands)
    architecture = recipe.network.architecture or (old.architecture if old else USUAL_ARCHITECTURE)
    if old and architecture != old.architecture:
        raise SettingError(f"--init {old.name} is a {old.architecture} network, not {architecture}. Leave out --arch.")
    # A class that no label shows cannot be learnt, so the bundle must not claim to find it.
    shown = training.survey.shares
    kinds = said.classes or [kind for kind in training.classes[1:] if shown[kind] or (old and kind in old.classes)]
    kinds = kinds or [_UNNAMED]
    named = _name_for(kinds)
    finds = said.finds or (old.finds if old and kinds == old.classes[1:] else named or (old and old.finds)) or _UNNAMED
    settings: dict[str, Any] = (
        old.settings if old else {"ordered": True} if architecture == "compact" else {}
    ) | recipe.network.settings
    if architecture == CAPTIONING_ARCHITECTURE:
        # A caption branch that goes untaught would not follow the backbone as it learns.
        known, _ = settings.pop("vocabulary", ()), settings.pop("pair_px", None)
        if recipe.teaches_captions:
            settings |= caption_settings(training, recipe.captions, known)
    usual = Normalisation(mean=[CENTRE] * len(bands), std=[SPREAD] * len(bands))
    normalisation = said.normalisation or (old.normalisation if old and old.bands == bands else usual)
    if normalisation is None or not len(normalisation.mean) == len(normalisation.std) == len(bands):
        raise SettingError(f"The recipe's normalisation needs a mean and a std for each of {', '.join(bands)}.")
    if min(normalisation.std) <= 0:
        raise SettingError("The recipe's normalisation has a std of 0 or less. Give values above 0.")
    size_m = said.pixel_size_m or training.pixel_size_m
    suits = old.suits_pixel_size_m if old and old.pixel_size_m == size_m else None
    own_licence = "Not stated: the terms of its training data apply."
    return BundleCard(
        name=said.name or name,
        architecture=architecture,
        settings=settings,
        finds=finds,
        classes=["no change", *(kinds if len(kinds) > 1 else [finds])],
        bands=bands,
        normalisation=normalisation,
        pixel_size_m=size_m,
        suits_pixel_size_m=said.suits_pixel_size_m or suits,
        margin_px=said.margin_px if said.margin_px is not None else old.margin_px if old else 32,
        training_data=said.training_data or training_data + (f", after {old.training_data}" if old else ""),
        licence=said.licence or (f"{own_licence} So do those of {old.name}: {old.licence}" if old else own_licence),
    )


def _name_for(kinds: Sequence[str]) -> str | None:
    """What those classes are together, as it reads after "no"."""
    if set(kinds) <= _THINGS:
        return f"{' and '.join(kinds)} change"
    return None if kinds == [_UNNAMED] else kinds[0] if len(kinds) == 1 else f"change ({', '.join(kinds)})"


def first_network(card: BundleCard, recipe: Recipe, init: Bundle | None) -> Start:
    torch.manual_seed(recipe.seed)
    pretrained = recipe.network.pretrained and init is None
    if pretrained:
        log.info("The backbone starts from pretrained weights, downloaded once; --set pretrained=false does without.")
    net = build(
        card.architecture, bands=len(card.bands), classes=len(card.classes), pretrained=pretrained, **card.settings
    )
    if init is None:
        if hasattr(net, "fetch_parts") and not pretrained:
            net.fetch_parts()  # type: ignore[operator]
        return Start(net, card.normalisation)
    wanted = net.state_dict()
    given = {name: value for name, value in load(init.folder).state_dict().items() if name in wanted}
    for name in given.keys() & WORD_TABLES:  # new words come after the known ones
        if given[name].shape[1:] == wanted[name].shape[1:]:
            given[name] = torch.cat([given[name], wanted[name][len(given[name]) :]])
    fitting = {name: value for name, value in given.items() if value.shape == wanted[name].shape}
    anew = net.load_state_dict(fitting, strict=False).missing_keys
    if anew:
        parts = ", ".join(dict.fromkeys(name.partition(".")[0] for name in anew))
        log.info("Some of %s start anew, since %s has other classes, bands or settings.", parts, init.card.name)
    same_classes = len(card.classes) == 2 or card.classes == init.card.classes
    return Start(net, card.normalisation, tuned=True, whole=not anew and same_classes)
