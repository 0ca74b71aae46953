"""Beam search, for a batch of pairs at once."""

import math

import torch
from torch import Tensor

from landshift.nn.mci.decoder import Decoder
from landshift.nn.mci.vocabulary import END, NULL, START, UNKNOWN


def beam_search(decoder: Decoder, image: Tensor, *, beams: int, max_words: int) -> Tensor:
    """Each pair's best sentence as (N, position) tokens, padded with NULL. One beam is greedy decoding.

    Sentences are ranked by their mean log probability for a token, since the sum favours short ones.
    """
    pairs, cache = len(image), decoder.start(image)
    tokens = torch.full((pairs, 1, 1), START, device=image.device)
    totals = torch.zeros(pairs, 1, device=image.device)
    each_pair = torch.arange(pairs, device=image.device)[:, None]
    for step in range(max_words):
        ended = (tokens == END).any(-1, keepdim=True)
        if ended.all():
            break
        odds = decoder(tokens[..., -1:], cache)[:, :, 0].float().log_softmax(-1)
        odds[..., [UNKNOWN, START] if step else [UNKNOWN, START, END]] = -math.inf
        # A finished sentence goes on with NULL, at no cost, and no other may.
        odds = odds.masked_fill(ended, -math.inf)
        odds[..., NULL] = torch.where(ended[..., 0], 0, -math.inf)
        candidates = totals[..., None] + odds
        lengths = (tokens != NULL).sum(-1, keepdim=True) - ended.long()
        best = (candidates / lengths).flatten(1).topk(min(beams, candidates[0].numel())).indices
        parent, word = best // odds.shape[-1], best % odds.shape[-1]
        if beams > 1:
            cache.keep((each_pair * tokens.shape[1] + parent).flatten())
        tokens = torch.cat([tokens[each_pair, parent], word[..., None]], -1)
        totals = candidates.flatten(1).gather(1, best)
    return tokens[:, 0, 1:]
