"""What a run starts from: the description of the bundle to be, and its network, new or from `--init`."""

import logging

import torch

from landshift.bundles.bundle import Bundle, BundleCard, Normalisation
from landshift.datasets.loading import LoadedSplit
from landshift.errors import SettingError
from landshift.nn import build, load
from landshift.nn.scoring import CENTRE, SPREAD
from landshift.training.recipe import USUAL_ARCHITECTURE, Recipe
from landshift.training.stages import Start

log = logging.getLogger(__name__)

_UNNAMED = "change"


def draft_card(
    recipe: Recipe, training: LoadedSplit, init: Bundle | None, *, name: str, training_data: str
) -> BundleCard:
    """All but what validation decides. The recipe's word goes before the data's, and that before `init`'s."""
    said, old, bands = recipe.model, init and init.card, list(training.bands)
    architecture = recipe.network.architecture or (old.architecture if old else USUAL_ARCHITECTURE)
    if old and architecture != old.architecture:
        raise SettingError(f"--init {old.name} is a {old.architecture} network, not {architecture}. Leave out --arch.")
    kinds = said.classes or list(training.classes[1:])
    named = None if kinds == [_UNNAMED] else kinds[0] if len(kinds) == 1 else f"change ({', '.join(kinds)})"
    finds = said.finds or (old.finds if old and kinds == old.classes[1:] else named or (old and old.finds)) or _UNNAMED
    settings = (
        old.settings if old else {"ordered": True} if architecture == "compact" else {}
    ) | recipe.network.settings
    usual = Normalisation(mean=[CENTRE] * len(bands), std=[SPREAD] * len(bands))
    normalisation = said.normalisation or (old.normalisation if old and old.bands == bands else usual)
    if normalisation is None or not len(normalisation.mean) == len(normalisation.std) == len(bands):
        raise SettingError(f"The recipe's normalisation needs a mean and a std for each of {', '.join(bands)}.")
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


def first_network(card: BundleCard, recipe: Recipe, init: Bundle | None) -> Start:
    torch.manual_seed(recipe.seed)
    pretrained = recipe.network.pretrained and init is None
    net = build(
        card.architecture, bands=len(card.bands), classes=len(card.classes), pretrained=pretrained, **card.settings
    )
    if init is None:
        if hasattr(net, "fetch_parts") and not pretrained:
            net.fetch_parts()  # type: ignore[operator]
        return Start(net, card.normalisation)
    wanted = net.state_dict()
    fitting = {
        name: value
        for name, value in load(init.folder).state_dict().items()
        if name in wanted and value.shape == wanted[name].shape
    }
    anew = net.load_state_dict(fitting, strict=False).missing_keys
    if anew:
        parts = ", ".join(dict.fromkeys(name.partition(".")[0] for name in anew))
        log.info("Some of %s start anew, since %s has other classes, bands or settings.", parts, init.card.name)
    same_classes = len(card.classes) == 2 or card.classes == init.card.classes
    return Start(net, card.normalisation, tuned=True, whole=not anew and same_classes)
