"""Beam search for many words at once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from respell.models.nmt.network import EncoderDecoder
from respell.models.nmt.vocabulary import BOUNDARY, PAD


def longest_output(source_length: Tensor) -> Tensor:
    """Return how many symbols a translation may have, its end included."""
    return 2 * source_length + 10


@torch.inference_mode()
def translate(
    network: EncoderDecoder, sources: Sequence[Sequence[int]], width: int
) -> list[list[int] | None]:
    """Return the ids of the ended hypothesis with the best log-probability a symbol, if any.

    As in Marian, a hypothesis that ends takes its place in the beam with it.
    """
    ids = network.padded(sources)
    limits, state = longest_output((ids != PAD).sum(dim=1)), network.encode(ids)
    size, slots = len(sources), torch.arange(width, device=ids.device)
    scores = network.bias.new_full((size, width), -torch.inf)
    scores[:, 0] = 0.0
    room = ids.new_full((size, 1), width)
    # `state` and `history` have a row for each slot with a finite score.
    history = ids.new_full((size, 1), BOUNDARY)
    best_scores = [-torch.inf] * size
    best: list[list[int] | None] = [None] * size
    while len(history):
        going, length = scores > -torch.inf, history.shape[1]
        logits, state = network.decode(history[:, -1:], state)
        steps = logits[:, 0].log_softmax(dim=1)
        steps[:, PAD] = -torch.inf
        top_steps, top_symbols = steps.topk(min(width, steps.shape[1]))
        extended = scores.new_full((size, width, top_steps.shape[1]), -torch.inf)
        extended[going] = scores[going][:, None] + top_steps
        scores, kept = extended.flatten(1).topk(width)
        rows = (going.flatten().cumsum(0) - 1).view(size, width)
        rows = rows.gather(1, kept // top_steps.shape[1])
        symbols = top_symbols[rows, kept % top_steps.shape[1]]

        taken = (scores > -torch.inf) & (slots < room)
        ended = taken & (symbols == BOUNDARY)
        finished = ended.nonzero()[:, 0], scores[ended] / length, history[rows[ended], 1:]
        for word, score, output in zip(*(part.tolist() for part in finished), strict=True):
            if score > best_scores[word]:
                best_scores[word], best[word] = score, output
        room -= ended.sum(dim=1, keepdim=True)
        going = taken & ~ended & (length < limits[:, None])
        scores = scores.masked_fill(~going, -torch.inf)
        history = torch.cat([history[rows[going]], symbols[going][:, None]], dim=1)
        state = tuple(part.index_select(0, rows[going]) for part in state)
    return best
