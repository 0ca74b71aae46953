"""SAM's mask decoder, for many single-point prompts at once.

It has some eight tokens and thousands of image cells. Each projection of the cells is therefore folded into
the tokens, which gives the same answer for less than half the arithmetic. What adds the same to every score
of a softmax, such as the keys' bias, is left out.
"""

from typing import Any

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

MASK_PX_PER_CELL = 4
_SPARSELY = 37


def cast_decoder(decoder: Any, dtype: torch.dtype) -> None:
    """The tokens' sums and the heads stay in float32: masks are ranked by expected IoU, and bfloat16 ties many."""
    products = [layer for layer in decoder.transformer.modules() if isinstance(layer, nn.Linear)]
    image_norms = [layer.layer_norm4 for layer in decoder.transformer.layers]
    for part in (*products, *image_norms, decoder.upscale_conv1, decoder.upscale_layer_norm, decoder.upscale_conv2):
        part.to(dtype)


def decode(
    decoder: Any, prompts: Tensor, cells: Tensor, places: Tensor, details: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Three masks for each prompt, as logits (prompt, 3, row, col), and the IoU that SAM expects of each.

    `prompts` is (prompt, 2, channel). `cells` is the embedding as (prompt or 1, row, col, channel), `places` its
    positional encoding as (row, col, channel), and `details` SAM 2's finer features for each cell.
    """
    names = ("obj_score_token", "iou_token", "mask_tokens")
    learned = [getattr(decoder, name).weight for name in names if hasattr(decoder, name)]
    first_mask = sum(map(len, learned[:-1]))
    start = torch.cat([torch.cat(learned).expand(len(prompts), -1, -1), prompts], 1)
    with torch.autocast(cells.device.type, torch.bfloat16, enabled=cells.dtype == torch.bfloat16):
        tokens, image = _both_ways(decoder.transformer, start, cells.flatten(1, 2), places.flatten(0, 1))

    # The first mask token is for prompts that leave no doubt, which one point always does.
    heads = enumerate(decoder.output_hypernetworks_mlps, first_mask)
    weights = torch.stack([head(tokens[:, token]) for token, head in heads if token > first_mask], 1)
    logits = weights.to(image.dtype) @ _upscaled(decoder, image, details).mT
    logits = logits.unflatten(-1, (*cells.shape[1:3], 2, 2, 2, 2)).permute(0, 1, 2, 4, 6, 3, 5, 7)
    return logits.flatten(5).flatten(2, 4), decoder.iou_prediction_head(tokens[:, first_mask - 1])[:, 1:]


def _both_ways(transformer: Any, start: Tensor, image: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    tokens = start
    for layer in transformer.layers:
        if layer.skip_first_layer_pe:
            tokens = _among_tokens(layer.self_attn, tokens, tokens).float()
        else:
            tokens = tokens + _among_tokens(layer.self_attn, tokens + start, tokens)
        tokens, (placed, centre) = layer.layer_norm1(tokens), _placed(image, places)
        tokens = layer.layer_norm2(tokens + _from_image(layer.cross_attn_token_to_image, tokens + start, placed, image))
        tokens = layer.layer_norm3(tokens + layer.mlp(tokens))
        heard = _from_tokens(layer.cross_attn_image_to_token, placed, centre, tokens + start, tokens)
        image = layer.layer_norm4(heard.add_(image))
    placed, _ = _placed(image, places)
    tokens = tokens + _from_image(transformer.final_attn_token_to_image, tokens + start, placed, image)
    return transformer.layer_norm_final_attn(tokens), image


def _placed(image: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    """The cells with their positions, less a typical one, and that one.

    What all cells share makes scores of a thousand, whose differences bfloat16 would round away.
    """
    centre = (image[:, ::_SPARSELY] + places[::_SPARSELY]).mean((0, 1))
    return image + (places - centre).to(image.dtype), centre


def _upscaled(decoder: Any, image: Tensor, details: Tensor | None) -> Tensor:
    """(prompt, cell × 2 × 2 × 2 × 2, channel): each transposed convolution is a product, and pixels stay by cell."""
    norm, channels = decoder.upscale_layer_norm, image.shape[-1]
    half = _spread(decoder.upscale_conv1, image)
    if details is not None:
        details = details.flatten(1, 2)
        half += details[..., :channels]
    half = F.gelu(F.layer_norm(half.unflatten(-1, (4, -1)), norm.normalized_shape, norm.weight, norm.bias, norm.eps))
    full = _spread(decoder.upscale_conv2, half).flatten(2)
    if details is not None:
        full += details[..., channels:]
    return F.gelu(full).view(len(image), -1, decoder.upscale_conv2.out_channels)


def _spread(convolution: Any, values: Tensor) -> Tensor:
    return F.linear(values, convolution.weight.permute(2, 3, 1, 0).flatten(0, 2), convolution.bias.repeat(4))


def _among_tokens(layer: Any, placed: Tensor, tokens: Tensor) -> Tensor:
    query, key, value = (
        _heads(layer, part) for part in (layer.q_proj(placed), layer.k_proj(placed), layer.v_proj(tokens))
    )
    mixed = (query @ key.mT * layer.scaling).softmax(-1) @ value
    return _output(layer)(mixed.transpose(1, 2).flatten(2))


def _from_image(layer: Any, tokens: Tensor, placed: Tensor, image: Tensor) -> Tensor:
    heads = layer.num_attention_heads
    folded = _through(_heads(layer, layer.q_proj(tokens) * layer.scaling), layer.k_proj.weight)
    pooled = _times(_times(folded, placed.mT).softmax(-1), image).unflatten(1, (heads, -1))
    mixed = torch.einsum("phtc,hdc->pthd", pooled, layer.v_proj.weight.unflatten(0, (heads, -1)))
    return _output(layer)(mixed.flatten(2) + layer.v_proj.bias)


def _from_tokens(layer: Any, placed: Tensor, centre: Tensor, keys: Tensor, tokens: Tensor) -> Tensor:
    heads, output = layer.num_attention_heads, _output(layer)
    keys = _heads(layer, F.linear(keys - keys.mean(1, keepdim=True), layer.k_proj.weight) * layer.scaling)
    scores = _times(_through(keys, layer.q_proj.weight), placed.mT)
    scores += _through(keys, layer.q_proj(centre)[:, None])
    shares = scores.unflatten(1, (heads, -1)).softmax(2).flatten(1, 2)
    # Each head's shares sum to one, so each can carry its part of the bias.
    return shares.mT @ (_through(_heads(layer, layer.v_proj(tokens)), output.weight.T) + output.bias / heads)


def _heads(layer: Any, tokens: Tensor) -> Tensor:
    return tokens.unflatten(-1, (layer.num_attention_heads, -1)).transpose(1, 2)


def _through(by_head: Tensor, weight: Tensor) -> Tensor:
    """Each head's tokens times its own rows of `weight`, as (prompt, head × token, channel)."""
    return torch.einsum("phtd,hdc->phtc", by_head, weight.unflatten(0, (by_head.shape[1], -1))).flatten(1, 2)


def _times(tokens: Tensor, image: Tensor) -> Tensor:
    """An image that all prompts still share is not copied for each."""
    return tokens @ (image[0] if len(image) == 1 else image)


def _output(layer: Any) -> Any:
    return layer.o_proj if hasattr(layer, "o_proj") else layer.out_proj
