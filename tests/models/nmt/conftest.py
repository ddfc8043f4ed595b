import pytest
import torch

from respell.models.nmt.settings import NmtSettings

TRAINING = {
    **{"learning_rate": 0.02, "warm_up": 20, "decay": "linear", "batch_size": 32, "epochs": 20},
    **{"repeats": "logarithm", "label_smoothing": 0.1, "clip": 5, "averaging": 0.5},
    **{"checkpoint_steps": 100, "patience": 9},
}
RECURRENT = {
    **{"embedding": 16, "state": 64, "encoder_state": 32, "encoder_depth": 1, "decoder_depth": 1},
    **{"layer_norm": False, "dropout": 0.0},
}
TRANSFORMER = {"embedding": 32, "layers": 2, "heads": 2, "feed_forward": 32, "dropout": 0.0}


@pytest.fixture(scope="session")
def design():
    torch.set_num_threads(1)

    def make(architecture, size=None, noatt_attends=False, fixed_context=False, **training):
        settings = NmtSettings(
            recurrent={"size": RECURRENT | (size or {}), "training": TRAINING | training},
            transformer={
                "size": TRANSFORMER,
                "training": TRAINING | {"learning_rate": 0.007} | training,
            },
            beam=5,
            noatt_attends=noatt_attends,
            fixed_context=fixed_context,
        )
        return settings.design(architecture)

    return make
