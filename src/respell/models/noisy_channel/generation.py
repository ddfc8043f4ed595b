"""Beam search over a transducer's actions, for many words at once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from respell.models.noisy_channel.actions import COPY, DELETE, END, INSERT, cheapest_scripts
from respell.models.noisy_channel.transducer import DecoderState, Transducer
from respell.models.noisy_channel.word_pairs import UNKNOWN_LETTER, spell_out

_WORDS_AT_ONCE = 256
_SPARE_STEPS = 16
"""A search ends after this many steps more than replacing every letter would take."""


def generate(
    network: Transducer, alphabet: str, words: Sequence[str], width: int
) -> list[dict[str, float]]:
    """Return the outputs in each word's final beam with ln p(output, actions | word), best first.

    Of several action sequences that write the same output, the likeliest counts.
    """
    order = sorted(range(len(words)), key=lambda i: len(words[i]))
    outputs: list[dict[str, float]] = [{} for _ in words]
    for start in range(0, len(order), _WORDS_AT_ONCE):
        batch = order[start : start + _WORDS_AT_ONCE]
        with torch.inference_mode():
            actions, scores = _search(network, alphabet, [words[i] for i in batch], width)
        for i, scripts, values in zip(batch, actions.tolist(), scores.tolist(), strict=True):
            for script, score in zip(scripts, values, strict=True):
                if score > -np.inf:
                    outputs[i].setdefault(_apply(script, words[i], alphabet), score)
    return outputs


def _search(
    network: Transducer, alphabet: str, words: Sequence[str], width: int
) -> tuple[Tensor, Tensor]:
    """Return actions (word, slot, step) and scores (word, slot), -inf where a slot never ended."""
    device = network.illegal.device
    scripts = cheapest_scripts(spell_out(alphabet, [(word, "") for word in words]))
    lengths = torch.as_tensor(scripts.source_lengths, device=device)
    encoded = network.encode(torch.as_tensor(scripts.sources, device=device), lengths)
    scores = encoded.new_full((len(words), width), -torch.inf)
    scores[:, 0] = 0.0
    history = lengths.new_full((len(words), width, 1), END)
    pointers, rows = torch.zeros_like(history[:, :, 0]), torch.zeros_like(history[:, :, 0])
    going = scores > -torch.inf
    state: DecoderState | None = None
    for _ in range(2 * int(lengths.max()) + _SPARE_STEPS):
        word, slot = going.nonzero(as_tuple=True)
        if len(word) == 0:
            break
        if state is not None:
            state = state[0][:, rows[going]], state[1][:, rows[going]]
        pointer = pointers[going]
        step_scores, state = network.choose(
            encoded[word, pointer, None],
            (pointer == lengths[word])[:, None],
            history[word, slot, -1:],
            state,
        )
        step_scores[:, 0, INSERT + UNKNOWN_LETTER] = -torch.inf
        # A hypothesis that has ended keeps its place by taking END again at no cost.
        extended = scores.new_full((*scores.shape, step_scores.shape[2]), -torch.inf)
        extended[:, :, END] = scores
        extended[going] = scores[going][:, None] + step_scores[:, 0]
        scores, kept = extended.flatten(1).topk(width)
        parents, actions = kept // extended.shape[2], kept % extended.shape[2]
        rows = (going.flatten().cumsum(0) - 1).view(going.shape).gather(1, parents)
        pointers = pointers.gather(1, parents) + ((actions == COPY) | (actions == DELETE))
        earlier = history.gather(1, parents[:, :, None].expand_as(history))
        history = torch.cat([earlier, actions[:, :, None]], dim=2)
        going = (scores > -torch.inf) & (actions != END)
    return history[:, :, 1:], scores.masked_fill(going, -torch.inf)


def _apply(actions: Sequence[int], word: str, alphabet: str) -> str:
    letters, written = iter(word), []
    for action in actions:
        if action == COPY:
            written.append(next(letters))
        elif action == DELETE:
            next(letters)
        elif action == END:
            break
        else:
            written.append(alphabet[action - INSERT - 1])
    return "".join(written)
