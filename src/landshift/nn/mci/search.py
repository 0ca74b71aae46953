"""Beam search, for a batch of pairs at once."""

import math

import torch
from torch import Tensor

from landshift.nn.mci.decoder import Decoder
from landshift.nn.mci.vocabulary import END, NULL, START, UNKNOWN

LEAST_ODDS = 0.2
"""Of a word, against the likeliest in its place. Otherwise a stock sentence, such as that for no change, wins
however unlikely its start is, because the rest of it is certain."""


def beam_search(decoder: Decoder, image: Tensor, *, beams: int, max_words: int) -> Tensor:
    """Each pair's likeliest sentence as (N, position) tokens, padded with NULL. One beam is greedy decoding."""
    pairs, cache = len(image), decoder.start(image)
    tokens = torch.full((pairs, 1, 1), START, device=image.device)
    totals = torch.zeros(pairs, 1, device=image.device)
    each_pair = torch.arange(pairs, device=image.device)[:, None]
    for step in range(max_words):
        ended = (tokens == END).any(-1, keepdim=True)
        if ended[:, 0].all():  # the beams behind the first can only grow less likely
            break
        odds = decoder(tokens[..., -1:], cache)[:, :, 0].float().log_softmax(-1)
        odds[..., [NULL, UNKNOWN, START] if step else [NULL, UNKNOWN, START, END]] = -math.inf
        odds[odds < odds.amax(-1, keepdim=True) + math.log(LEAST_ODDS)] = -math.inf
        # A finished sentence goes on with NULL, at no cost, and no other may.
        odds = odds.masked_fill(ended, -math.inf)
        odds[..., NULL] = torch.where(ended[..., 0], 0, -math.inf)
        candidates = (totals[..., None] + odds).flatten(1)
        totals, best = candidates.topk(min(beams, candidates.shape[1]))
        parent, word = best // odds.shape[-1], best % odds.shape[-1]
        if beams > 1:
            cache.keep((each_pair * tokens.shape[1] + parent).flatten())
        tokens = torch.cat([tokens[each_pair, parent], word[..., None]], -1)
    return tokens[:, 0, 1:]
