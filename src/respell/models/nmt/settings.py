"""The settings of the NMT models."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from respell.settings import Settings, implied

CELLS = ("rnn", "gru", "lstm")
BPE_SIZES = (100, 200, 300, 500, 1000, 5000)
_Share = Annotated[float, Field(ge=0, lt=1)]


class RecurrentSize(Settings):
    """A recurrent encoder-decoder, whose decoder starts from the encoder's mean state.

    Depth is the number of cells chained within one step, which is what the paper's layers are.
    """

    embedding: PositiveInt
    """The target's embeddings are tied to the output layer."""
    state: PositiveInt
    """The width of the decoder."""
    encoder_state: PositiveInt
    """The width of each of the encoder's two directions."""
    encoder_depth: PositiveInt
    decoder_depth: PositiveInt
    """From 2 on, what attention reads enters the decoder's state, and not only its output."""
    layer_norm: bool
    """Whether the recurrent cells have layer normalization."""
    dropout: float = Field(ge=0, lt=1)
    """One mask serves all positions of a word."""


class TransformerSize(Settings):
    """A Transformer with as many layers in the encoder as in the decoder."""

    embedding: PositiveInt
    """The width of every layer. The target's embeddings are tied to the output layer."""
    layers: PositiveInt
    heads: PositiveInt
    feed_forward: PositiveInt
    """The hidden width of each layer's feed-forward network."""
    dropout: float = Field(ge=0, lt=1)
    """One mask serves all positions of a word."""

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.embedding % (2 * self.heads):
            raise ValueError("embedding must be a multiple of twice the number of heads")
        return self


class Training(Settings):
    """An optimizer with a rate that rises linearly and then falls."""

    optimizer: Literal["adam", "muon"] = implied("adam")
    """Muon trains the hidden matrices, and leaves the other weights to Adam at the same rate."""
    weight_decay: float = implied(0.0, ge=0)
    """It shrinks only the matrices that Muon trains, so with `adam` it does nothing."""
    learning_rate: PositiveFloat
    """The rate at the end of the warm-up."""
    warm_up: PositiveInt
    """In steps. With linear decay it is at most a tenth of all steps."""
    decay: Literal["inverse-root", "linear"]
    batch_size: PositiveInt
    """In pairs. The paper fills 7.5 GB, but a result should not depend on the device."""
    least_steps: int = implied(600, ge=0)
    """If full batches would make fewer steps than this in all, the batches are made smaller."""
    smallest_batch: PositiveInt = implied(32)
    """`least_steps` shrinks no batch below this size, so very few labels still get fewer steps."""
    epochs: PositiveInt
    """Training may stop sooner, by `patience`."""
    repeats: Literal["count", "logarithm", "root"]
    """How often a pair is in an epoch: `count` times, 1 + ln(count) or sqrt(count) times."""
    label_smoothing: float = Field(ge=0, lt=1)
    clip: PositiveFloat
    """The limit of the gradient's norm."""
    averaging: float = Field(gt=0, le=1)
    """What each step weighs in the running mean of the weights that is kept. 1 keeps the last."""
    checkpoint_steps: PositiveInt
    """The steps between checkpoints. The last step is always one, and may be the only one."""
    patience: PositiveInt
    """Stop after this many checkpoints without a lower dev perplexity."""
    mixed_precision: bool = False
    """Multiply matrices in bfloat16 while training, on a device that has instructions for it.

    A CPU needs AVX-512 BF16. Other devices, and cuDNN's recurrent layers, train in float32, so
    results then depend on the device.
    """
    betas: tuple[_Share, _Share] = implied((0.9, 0.98))
    epsilon: PositiveFloat = implied(1e-9)
    """This and `betas` are Adam's constants."""
    momentum: _Share = implied(0.95)
    """The share of its running mean of the gradients that Muon keeps in each step."""
    sort_by: Literal["sum", "longer"] = implied("sum")
    """A batch has pairs that are alike in the sum of their lengths, or in their longer side."""
    batches_per_pool: PositiveInt = implied(32)
    """Pairs are sorted by length within random pools of so many batches."""


class RecurrentSettings(Settings):
    """What recurrent models share."""

    size: RecurrentSize
    training: Training


class TransformerSettings(Settings):
    """The Transformer's own."""

    size: TransformerSize
    training: Training


class Design(Settings):
    """All that defines one model, besides its data."""

    cell: Literal["rnn", "gru", "lstm"] | None
    """None for the Transformer."""
    attention: bool
    context_in_output: bool = implied(True)
    """Whether the output layer sees what attention found. Tang et al.'s patch removes only that."""
    fixed_context: bool = implied(False)
    """Without attention, whether each step is given the encoder's last states (Cho et al. 2014)."""
    merges: int = Field(ge=0)
    """Of byte pair encoding. With 0 the model reads characters."""
    size: RecurrentSize | TransformerSize
    training: Training
    beam: PositiveInt


_ARCHITECTURES = {
    **{f"noatt-{cell}": (cell, False, 0) for cell in CELLS},
    **{f"att-{cell}": (cell, True, 0) for cell in CELLS},
    "transformer": (None, True, 0),
    **{f"bpe-{merges}": ("lstm", True, merges) for merges in BPE_SIZES},
}
ARCHITECTURES = tuple(_ARCHITECTURES)
"""The names of the models in Table 1, with one for each size of BPE-Soft."""
STRICT_VARIANTS = tuple(f"noatt-{cell}@strict" for cell in CELLS)
"""The models with no attention at all, whatever `noatt_attends` says."""


class NmtSettings(Settings):
    """A study's section."""

    recurrent: RecurrentSettings
    vanilla: RecurrentSettings | None = implied(None)
    """Replaces `recurrent` for vanilla RNNs, which have a quarter of an LSTM's weights."""
    transformer: TransformerSettings
    beam: PositiveInt
    """How many hypotheses the search keeps for each word."""
    noatt_attends: bool = False
    """Build the `noatt` models as the authors' patch does: their decoder's second cell attends.

    It needs a `decoder_depth` of at least 2.
    """
    fixed_context: bool = implied(False)
    """Give each step of a `@strict` model's decoder the encoder's last states."""

    @model_validator(mode="after")
    def _check_depth(self) -> Self:
        sections = self.recurrent, self.vanilla or self.recurrent
        if self.noatt_attends and any(section.size.decoder_depth < 2 for section in sections):
            raise ValueError("noatt_attends needs a decoder_depth of at least 2")
        return self

    def design(self, architecture: str) -> Design:
        """Return the settings that concern an architecture or a variant, and no others."""
        cell, attention, merges = _ARCHITECTURES[architecture.removesuffix("@strict")]
        family = {None: self.transformer, "rnn": self.vanilla}.get(cell) or self.recurrent
        own = {"cell": cell, "attention": attention, "merges": merges, "beam": self.beam}
        if architecture in STRICT_VARIANTS:
            own["fixed_context"] = self.fixed_context
        elif self.noatt_attends and not attention:
            own |= {"attention": True, "context_in_output": False}
        return Design.model_validate(own | dict(family))


def _training(learning_rate: float, epochs: int, weight_decay: float) -> Training:
    return Training(
        optimizer="muon",
        weight_decay=weight_decay,
        learning_rate=learning_rate,
        warm_up=100,
        decay="linear",
        batch_size=192,
        sort_by="longer",
        epochs=epochs,
        repeats="root",
        label_smoothing=0.1,
        clip=5,
        averaging=1,
        checkpoint_steps=1500,
        patience=8,
    )


def _recurrent(state: int, encoder_state: int, *, layer_norm: bool) -> RecurrentSize:
    return RecurrentSize(
        embedding=64,
        state=state,
        encoder_state=encoder_state,
        encoder_depth=1,
        decoder_depth=2,
        layer_norm=layer_norm,
        dropout=0,
    )


DEFAULT_NMT = NmtSettings(
    recurrent=RecurrentSettings(
        size=_recurrent(160, 80, layer_norm=False),
        training=_training(learning_rate=0.007, epochs=12, weight_decay=0.05),
    ),
    vanilla=RecurrentSettings(
        size=_recurrent(256, 96, layer_norm=True),
        training=_training(learning_rate=0.004, epochs=12, weight_decay=0.1),
    ),
    transformer=TransformerSettings(
        size=TransformerSize(embedding=96, layers=2, heads=4, feed_forward=256, dropout=0),
        training=_training(learning_rate=0.004, epochs=21, weight_decay=0.1),
    ),
    beam=5,
    noatt_attends=True,
    fixed_context=True,
)
"""The package's settings, and those of the benchmark."""
