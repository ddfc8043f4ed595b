import itertools
import random

import pytest
import torch

from respell.models.nmt import model
from respell.models.nmt.network import DeepTransition, memory_of, new_network, recurrent_layer
from respell.models.nmt.settings import ARCHITECTURES, DEFAULT_NMT
from respell.models.nmt.vocabulary import BOUNDARY

DEEP = {"encoder_depth": 2, "decoder_depth": 3, "layer_norm": True}
SYMBOLS = 5


def sequences(seed, count):
    rng = random.Random(seed)
    return [[*rng.choices(range(2, SYMBOLS), k=rng.randint(1, 6)), BOUNDARY] for _ in range(count)]


@pytest.fixture(
    params=[
        *(("noatt-rnn", None), ("att-gru", None), ("att-lstm", None), ("transformer", None)),
        *(("noatt-gru", DEEP), ("att-lstm", DEEP), ("att-rnn", {"decoder_depth": 2})),
        ("noatt-lstm", {"decoder_depth": 2}, True),
        *(("noatt-gru@strict", size, False, True) for size in (None, {"decoder_depth": 2})),
    ],
    ids=str,
)
def network(request, design):
    network = new_network(SYMBOLS, design(*request.param), seed=0).cpu().double()
    with torch.no_grad():
        network.target *= 3
        network.bias[BOUNDARY] = 1
    return network


def next_scores(network, source, output):
    """Score the next symbol with a pass over the whole prefix."""
    state = network.encode(torch.tensor([source]))
    return network.decode(torch.tensor([[BOUNDARY, *output]]), state)[0][0, -1].log_softmax(0)


@pytest.mark.parametrize("kind", ["rnn", "gru", "lstm"])
def test_a_transition_of_one_cell_is_torchs_layer(kind):
    plain, deep = recurrent_layer(kind, 3, 4, 1, False), DeepTransition(kind, 3, 4, 1, False)
    for ours, side in ((deep.input[0], "ih"), (deep.cells[0][0], "hh")):
        ours.weight, ours.bias = (
            getattr(plain.layer, f"{x}_{side}_l0") for x in ("weight", "bias")
        )
    arguments = torch.randn(2, 5, 3), memory_of(kind, torch.randn(2, 4))
    torch.testing.assert_close(deep(*arguments), plain(*arguments))


def test_a_padded_batch_scores_as_single_steps_on_single_pairs_do(network):
    sources, targets = sequences(0, 6), sequences(1, 6)
    expected = [
        -sum(next_scores(network, source, target[:i])[x].item() for i, x in enumerate(target))
        for source, target in zip(sources, targets, strict=True)
    ]
    losses = network.losses(network.padded(sources), network.padded(targets))
    assert losses.tolist() == pytest.approx(expected)


def test_a_beam_of_one_is_greedy(network):
    expected = []
    for source in sequences(2, 6):
        output = []
        while output[-1:] != [BOUNDARY] and len(output) < model.longest_output(len(source)):
            output.append(1 + next_scores(network, source, output)[1:].argmax().item())
        expected.append(output[:-1] if output[-1] == BOUNDARY else None)
    assert model.translate(network, sequences(2, 6), 1) == expected


def test_a_wide_beam_finds_the_best_mean_score(network, monkeypatch):
    monkeypatch.setattr(model, "longest_output", lambda lengths: 0 * lengths + 4)
    outputs = [list(x) for n in range(4) for x in itertools.product(range(2, SYMBOLS), repeat=n)]
    targets = network.padded([[*output, BOUNDARY] for output in outputs])
    expected = []
    for source in sequences(3, 5):
        losses = network.losses(network.padded([source] * len(outputs)), targets)
        expected.append(outputs[(losses / (targets > 0).sum(dim=1)).argmin()])
    assert model.translate(network, sequences(3, 5), 200) == expected


def test_batching_changes_no_translation(network):
    sources = sequences(4, 12)
    alone = [model.translate(network, [source], 5)[0] for source in sources]
    assert model.translate(network, sources, 5) == alone


@pytest.mark.parametrize(("fixed_context", "widths"), [(False, [64]), (True, [64, 64])])
def test_without_attention_only_fixed_vectors_reach_the_decoder(design, fixed_context, widths):
    settings = design("noatt-gru@strict", DEEP, noatt_attends=True, fixed_context=fixed_context)
    network = new_network(SYMBOLS, settings, seed=0)
    assert [part.numel() for part in network.encode(network.padded([[2] * 9]))] == widths


def test_vanilla_rnns_alone_take_their_own_section():
    wide = {
        name for name in ARCHITECTURES if DEFAULT_NMT.design(name).size == DEFAULT_NMT.vanilla.size
    }
    assert wide == {"noatt-rnn", "att-rnn"}
    without = DEFAULT_NMT.model_copy(update={"vanilla": None})
    assert without.design("att-rnn").size == DEFAULT_NMT.recurrent.size


@pytest.mark.parametrize(
    ("architecture", "is_cut", "attends"),
    [("noatt-gru", False, True), ("noatt-gru", True, False), ("att-gru", True, True)],
)
def test_the_papers_noatt_attends_through_its_second_cell_alone(
    design, architecture, is_cut, attends
):
    settings = design(architecture, {"decoder_depth": 2}, noatt_attends=True)
    network = new_network(SYMBOLS, settings, seed=0)
    if is_cut:
        torch.nn.init.zeros_(network.core.later.layer.weight_ih_l0)
    batch = network.padded(sequences(0, 3)), network.padded(sequences(1, 3))
    network.train().losses(*batch).sum().backward()
    assert bool(network.core.attention.score.weight.grad.any()) == attends


def test_the_papers_noatt_needs_a_second_cell(design):
    with pytest.raises(ValueError, match="decoder_depth of at least 2"):
        design("noatt-rnn", noatt_attends=True)
