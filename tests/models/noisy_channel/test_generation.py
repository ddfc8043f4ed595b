import numpy as np
import pytest
import torch

from respell.models.noisy_channel.actions import COPY, DELETE, END, INSERT
from respell.models.noisy_channel.generation import generate
from respell.models.noisy_channel.settings import NetworkSettings
from respell.models.noisy_channel.transducer import Transducer

ALPHABET = "ab"
WORDS = ["a", "abba", "bſ", "bbbbbab", "ab"]


@pytest.fixture(scope="module", params=range(3))
def network(request):
    size = NetworkSettings(embedding=4, encoder=4, decoder=8)
    network = Transducer.random(len(ALPHABET), size, np.random.default_rng(request.param)).cpu()
    with torch.no_grad():
        network.output.weight *= 4
        network.output.bias[INSERT:] -= 1
        network.output.bias[END] += 2
    return network


def plain_beam(network, word, width):
    """Search for one word, a hypothesis at a time."""
    symbols = [INSERT + 1 + ALPHABET.find(letter) for letter in word]
    encoded = network.encode(torch.tensor([[*symbols, END]]), torch.tensor([len(word)]))
    letters = {INSERT + 1 + i: letter for i, letter in enumerate(ALPHABET)}
    beam = [(0.0, "", 0, None, None)]
    while any(last != END for *_, last, _ in beam):
        extended = [entry for entry in beam if entry[3] == END]
        for score, written, pointer, last, state in (entry for entry in beam if entry[3] != END):
            previous = torch.tensor([[END if last is None else last]])
            at_end = torch.tensor([[pointer == len(word)]])
            scores, state = network.choose(encoded[:, None, pointer], at_end, previous, state)
            edits = {END: ""} if at_end else {COPY: word[pointer], DELETE: ""}
            for action, text in (edits | letters).items():
                moved = pointer + (action in (COPY, DELETE))
                total = score + scores[0, 0, action].item()
                extended.append((total, written + text, moved, action, state))
        beam = sorted(extended, key=lambda entry: -entry[0])[:width]
    outputs = {}
    for score, written, *_ in beam:
        outputs.setdefault(written, score)
    return outputs


@pytest.mark.parametrize("width", [1, 8])
def test_the_batched_beam_equals_a_plain_one_which_at_width_one_is_greedy(network, width):
    for word, found in zip(WORDS, generate(network, ALPHABET, WORDS, width), strict=True):
        expected = plain_beam(network, word, width)
        assert list(found) == list(expected)
        assert found == pytest.approx(expected, abs=1e-4)


def test_a_network_that_never_ends_gives_nothing():
    size = NetworkSettings(embedding=4, encoder=4, decoder=8)
    network = Transducer.random(len(ALPHABET), size, np.random.default_rng(0))
    with torch.no_grad():
        network.output.bias[INSERT:] += 50
    assert generate(network, ALPHABET, ["ab"], 2) == [{}]
