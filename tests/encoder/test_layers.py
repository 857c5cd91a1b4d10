import numpy as np
import pytest
import torch

from skstance._encoder.families import STACKED
from skstance._encoder.layers import divide_encoder
from skstance._encoder.loading import load_encoder
from skstance._encoder.readers import ViewBatch
from skstance._encoder.runtime import Runtime
from skstance._encoder.top import TopConfig, TopLayers

RUNTIME = Runtime.resolve("cpu", "float32")
TEXTS = ["i love trams", "oh well they really just hate it so", ""]


def opening_states(encoder, trainable_layers, hypotheses):
    reader, top = divide_encoder(encoder, trainable_layers, 64)
    module = TopLayers(TopConfig.describe(top, reader, 0.0))
    module.load_pretrained(top)
    tokens = reader.read(TEXTS, hypotheses, RUNTIME).take(torch.arange(3), RUNTIME.device)
    return module.eval()(*tokens, ViewBatch({}, {}, None, RUNTIME, None))[:, 0].detach().numpy()


@pytest.mark.parametrize("architecture", STACKED)
@pytest.mark.parametrize("trainable_layers", [1, 2, "all"])
@pytest.mark.parametrize("hypotheses", [["trams", "city parks", "drones"], None])
def test_the_two_parts_compute_what_the_whole_does(
    make_encoder, tmp_path, architecture, trainable_layers, hypotheses
):
    encoder = load_encoder(make_encoder(tmp_path, architecture, n_layers=4))
    tokens = encoder.tokenize(TEXTS, hypotheses, 64)
    encoded = encoder.run([t.ids for t in tokens], [t.type_ids for t in tokens], RUNTIME)
    whole = {row: one.states for row, one in encoded}
    expected = [
        whole[row].mean(0) if architecture == "modernbert" else whole[row][0] for row in range(3)
    ]
    states = opening_states(encoder, trainable_layers, hypotheses)
    np.testing.assert_allclose(states, expected, atol=0.005)


def test_an_encoder_that_cannot_be_cut_is_frozen_or_refused(make_encoder, tmp_path):
    encoder = load_encoder(make_encoder(tmp_path, "albert"))
    with pytest.warns(UserWarning, match="none is trained"):
        assert divide_encoder(encoder, "auto", 64)[1] is None
    with pytest.raises(ValueError, match="trainable_layers to 0 or 'all'"):
        divide_encoder(encoder, 1, 64)
