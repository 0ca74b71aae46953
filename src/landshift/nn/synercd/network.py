"""SynerCD, put together from its settings."""

import logging
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from landshift.errors import ModelError
from landshift.nn.layers import both_dates, cropped_to, named_stages
from landshift.nn.synercd.attention import VISION_ONLY
from landshift.nn.synercd.decoder import HEADS, Decoder
from landshift.nn.synercd.encoder import ELGCA, TSC, Encoder
from landshift.nn.synercd.frequency import TRANSFORM_BANDS
from landshift.nn.synercd.prompts import CLIP, PROMPTS, choose_prompts, embed, plain_codes
from landshift.nn.timm_encoder import TimmEncoder

log = logging.getLogger(__name__)


class SynerCD(nn.Module):
    """The defaults are the official code's network. docs/networks.md explains each setting."""

    default_loss = (("cross_entropy", 0.7), ("dice", 0.3))
    prompt_table: Tensor

    def __init__(
        self,
        *,
        bands: int = 3,
        classes: int = 2,
        pretrained: bool = False,
        backbone: str = "tsc",
        widths: Sequence[int] = (64, 96, 128, 256),
        depths: Sequence[int] = (4, 4, 7, 4),
        wemamba: bool = True,
        loficonv: bool = True,
        local_kernels: Sequence[int] = (3,),
        transform: str = "dwt",
        wavelet_levels: int = 1,
        decoder_width: int = 256,
        attention: str = "val",
        gate: str = "softmax",
        deep_supervision: bool = True,
        text_encoder: str | None = None,
        prompts: Sequence[str] = PROMPTS,
    ) -> None:
        super().__init__()
        choices = {
            "transform": list(TRANSFORM_BANDS),
            "attention": ["val", *VISION_ONLY],
            "gate": ["softmax", "sigmoid"],
        }
        for (name, allowed), value in zip(choices.items(), (transform, attention, gate), strict=True):
            if value not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}")
        rules = {
            "widths and depths must be four numbers each": len(widths) == len(depths) == 4,
            "local_kernels must be different odd sizes from 3": all(k >= 3 and k % 2 for k in local_kernels)
            and len(set(local_kernels)) == len(local_kernels),
            "only dwt has more than one of wavelet_levels": 0 <= wavelet_levels <= (8 if transform == "dwt" else 1),
            "decoder_width must be a multiple of 16": decoder_width > 0 and decoder_width % 16 == 0,
            "wemamba, loficonv, local_kernels, transform and wavelet_levels are for the tsc backbone": backbone == "tsc"
            or (wemamba, loficonv, tuple(local_kernels), transform, wavelet_levels) == (True, True, (3,), "dwt", 1),
            f"there must be {len(PROMPTS)} prompts": len(prompts) == len(PROMPTS),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(broken[0])

        self.enc: Encoder | TimmEncoder
        if backbone in ("tsc", "elgca"):
            kernels = local_kernels if loficonv else ()
            tsc = partial(TSC, wemamba=wemamba, local_kernels=kernels, transform=transform, levels=wavelet_levels)
            self.enc = Encoder(bands, widths, depths, tsc if backbone == "tsc" else ELGCA)
        else:
            self.enc = TimmEncoder(backbone, bands=bands, pretrained=pretrained, levels=4)
        self.dec = Decoder(self.enc.channels, decoder_width, classes, attention, gate)
        self.casts_to_bfloat16 = isinstance(self.enc, Encoder) and attention == "val"
        self.deep_supervision = deep_supervision
        self.prompts = tuple(prompts) if attention == "val" else ()
        self.register_buffer("prompt_table", plain_codes())
        self._text_encoder = text_encoder
        if pretrained:
            self.fetch_parts()

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        return self._heads(before, after, 1)[0]

    def training_logits(self, before: Tensor, after: Tensor) -> list[Tensor]:
        """The prediction, then the coarser heads'."""
        return self._heads(before, after, len(HEADS) if self.deep_supervision else 1)

    def fetch_parts(self, *, required: bool = False) -> None:
        """Fill the table of prompts. A named text encoder must load; for training, CLIP need not."""
        if not self.prompts or self._text_encoder == "none":
            return
        log.info("Embedding the prompts with %s.", self._text_encoder or f"{CLIP}, a download of about 600 MB")
        try:
            self.prompt_table.copy_(embed(self.prompts, self._text_encoder or CLIP))
        except ModelError as error:
            if required or self._text_encoder is not None:
                raise
            log.warning("%s Meanwhile each prompt has a plain code, which a network learns to read in training.", error)

    @torch.no_grad()
    def chosen_prompts(self, before: Tensor, after: Tensor) -> list[str]:
        """Each sample's prompt; none without VAL-Att."""
        positions = choose_prompts(*self.enc(both_dates(before, after))[-1].chunk(2))
        return [self.prompts[position] for position in positions.tolist()] if self.prompts else []

    def stages(self) -> dict[str, nn.Module]:
        decoded = (self.dec.get_submodule(f"decode{stage + 1}") for stage in range(len(self.enc.taps)))
        return named_stages(self.enc.taps, decoded)

    def _heads(self, before: Tensor, after: Tensor, count: int) -> list[Tensor]:
        both = both_dates(before, after)
        features = self.enc(both)
        text = self.prompt_table[choose_prompts(*features[-1].detach().chunk(2))]
        return [cropped_to(logits, before) for logits in self.dec(features, text, both.shape[-2:], count)]
