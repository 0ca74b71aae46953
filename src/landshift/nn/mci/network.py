"""MCI, assembled."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from landshift.errors import ModelError
from landshift.nn.layers import both_dates, cropped_to, named_stages
from landshift.nn.mci.backbone import STRIDES, MixTransformer, create_encoder
from landshift.nn.mci.captions import CaptionBranch, View
from landshift.nn.mci.masks import MaskBranch
from landshift.nn.mci.search import beam_search
from landshift.nn.mci.vocabulary import Vocabulary

MAX_WORDS = 64
WORD_TABLES = {f"captions.decoder.{name}" for name in ("embedding.weight", "head.weight", "head.bias")}
"""The tensors with a row for each token."""


class MCI(nn.Module):
    """The defaults are the paper's. Without a `vocabulary`, which training finds, it has no caption branch.

    `widths` are the mask branch's, finest level first; by default the backbone's own four. With fewer,
    the backbone's deepest stages are left out. With `mask_guide`, which the paper does not have, the
    caption branch is also shown the predicted mask. `pair_px` records the size of the pairs that it
    learnt to describe.
    """

    casts_to_bfloat16 = True

    def __init__(
        self,
        *,
        bands: int = 3,
        classes: int = 2,
        pretrained: bool = False,
        backbone: str = "mit-b1",
        widths: Sequence[int] = (),
        layers: int = 3,
        heads: int = 8,
        dropout: float = 0.1,
        vocabulary: Sequence[str] = (),
        caption_width: int = 0,
        decoder_layers: int = 1,
        mask_guide: bool = False,
        feature_dropout: float = 0.0,
        beams: int = 1,
        pair_px: int = 256,
    ) -> None:
        super().__init__()
        if min(bands, classes - 1, layers + 1, heads, caption_width + 1, decoder_layers, beams, pair_px, *widths) < 1:
            raise ValueError("it needs at least one band, two classes, and positive widths and counts")
        if len(widths) > len(STRIDES):
            raise ValueError(f"widths has one entry for each level, and there are at most {len(STRIDES)}")
        self.encoder = create_encoder(backbone, bands=bands, pretrained=pretrained, levels=len(widths or STRIDES))
        self.default_learning_rate = 1e-4 if isinstance(self.encoder, MixTransformer) else 1e-3
        encoded = self.encoder.channels
        self.masks = MaskBranch(encoded, widths or encoded, classes, layers=layers, heads=heads, dropout=dropout)
        self.vocabulary, self.mask_guide, self.beams = Vocabulary(vocabulary), mask_guide, beams
        self.captions: CaptionBranch | None = None
        if vocabulary:
            self.captions = CaptionBranch(
                encoded[-1],
                caption_width or (widths or encoded)[-1],
                len(self.vocabulary),
                guides=(classes - 1) * mask_guide,
                layers=layers,
                decoder_layers=decoder_layers,
                heads=heads,
                dropout=dropout,
                feature_dropout=feature_dropout,
            )

    def stages(self) -> dict[str, nn.Module]:
        encoder = self.encoder.stages if isinstance(self.encoder, MixTransformer) else self.encoder.taps
        return named_stages(encoder, list(self.masks.rises)[::-1])

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        return cropped_to(self.masks(self.encoder(both_dates(before, after))), before)

    def look(self, before: Tensor, after: Tensor, *, mask: bool = True) -> tuple[Tensor | None, View]:
        """The logits, and what the caption branch needs, from one pass of the backbone."""
        features = self.encoder(both_dates(before, after))
        logits = cropped_to(self.masks(features), before) if mask or self.mask_guide else None
        return logits, View.of(features[-1], logits if self.mask_guide else None)

    def word_logits(self, view: View, tokens: Tensor) -> Tensor:
        """For (N, sentence, position) tokens, the logits of the token that follows each."""
        branch = self._caption_branch()
        return branch.decoder(tokens, branch.decoder.start(branch(view)))

    @torch.no_grad()
    def sentences(self, view: View) -> list[str]:
        branch = self._caption_branch()
        tokens = beam_search(branch.decoder, branch(view), beams=self.beams, max_words=MAX_WORDS)
        return [self.vocabulary.decode(row) for row in tokens.tolist()]

    def _caption_branch(self) -> CaptionBranch:
        if self.captions is None:
            raise ModelError("This network has no vocabulary, so it writes no sentences. Train it on captioned pairs.")
        return self.captions
