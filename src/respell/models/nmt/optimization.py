"""Adam with warm-up and a running mean of the weights, in a form that can be stored."""

import copy

import torch
from torch import Tensor

from respell.models.nmt.network import EncoderDecoder
from respell.models.nmt.settings import Training
from respell.modern.archive import Arrays


def learning_rate(training: Training, step: int, steps: int) -> float:
    """Return the rate of a step, counted from 1, out of `steps`."""
    if training.decay == "inverse-root":
        share = min(step / training.warm_up, (training.warm_up / step) ** 0.5)
    else:
        warm_up = min(training.warm_up, steps / 10)
        share = min(step / warm_up, (steps + 1 - step) / (steps + 1 - warm_up))
    return float(training.learning_rate * share)


def precision(network: EncoderDecoder, training: Training) -> torch.autocast:
    """Return the context of a forward pass. Emulated bfloat16 would be slower than float32."""
    device = network.bias.device
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, training.mixed_precision and is_native)


class Optimization:
    """Trains `network`. `averaged` is the one to assess and to keep."""

    def __init__(self, network: EncoderDecoder, training: Training, steps: int) -> None:
        # Moving the copy puts its recurrent weights into one block again, as cuDNN wants them.
        self.averaged = copy.deepcopy(network).to(network.bias.device).eval()
        self.network, self.training, self.steps = network.train(), training, steps
        self._adam = torch.optim.Adam(network.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)

    def update(self, loss: Tensor, step: int) -> None:
        """Take a step, counted from 1."""
        self._adam.param_groups[0]["lr"] = learning_rate(self.training, step, self.steps)
        self._adam.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.training.clip, foreach=True)
        self._adam.step()
        # Early on the mean follows more closely, or it would long remember the random start.
        share = max(self.training.averaging, 9 / (8 + step))
        with torch.no_grad():
            pairs = zip(self.averaged.parameters(), self.network.parameters(), strict=True)
            for mean, weight in pairs:
                mean.lerp_(weight, share)

    def state(self) -> dict[str, Arrays]:
        """Return all that the steps so far have changed."""
        moments = self.network.moments(self._adam)
        return {"last": self.network.weights(), "averaged": self.averaged.weights(), **moments}

    def restore(self, state: dict[str, Arrays]) -> None:
        """Go on from what `state` returned."""
        self.network.set_weights(state["last"])
        self.averaged.set_weights(state["averaged"])
        self.network.set_moments(self._adam, state)
