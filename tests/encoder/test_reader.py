import numpy as np
import pytest
import torch
from transformers import AutoModel

from skstance._encoder.families import STACKED
from skstance._encoder.layers import divide_encoder
from skstance._encoder.loading import load_encoder
from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime

RUNTIME = Runtime.resolve("cpu", "float32")


@pytest.mark.parametrize("kind", [*STACKED, "albert"])
def test_a_summary_holds_the_states_that_transformers_gives(make_encoder, tmp_path, kind):
    folder = make_encoder(tmp_path, kind, verdicts=["no", "ENTAILMENT"], n_layers=4)
    encoder = load_encoder(folder)
    (pair,) = encoder.tokenize(["i love it"], ["trams"], 64)
    types = {"token_type_ids": torch.tensor([pair.type_ids])} if encoder.uses_token_types else {}
    with torch.no_grad():
        model = AutoModel.from_pretrained(folder)
        output = model(torch.tensor([pair.ids]), output_hidden_states=True, **types)
    last = output.last_hidden_state[0]
    expected = [last.mean(0) if kind == "modernbert" else last[0]]
    for layer in (2, 3):
        states = torch.layer_norm(output.hidden_states[layer][0], [32])
        expected += [states[1:5].mean(0), states[5:].mean(0)]
    reader = Reader.of(encoder, 64).with_taps(encoder)
    # Beside a longer row, so that it is padded.
    found = reader.read_vectors(["i love it", "i love it so"], ["trams"] * 2, RUNTIME)[0]
    np.testing.assert_allclose(found, torch.cat(expected), atol=5e-3)
    if kind != "albert":
        lower = divide_encoder(encoder, 1, 64)[0].with_taps(encoder)
        middles = lower.read(["i love it"], ["trams"], RUNTIME).middles[0]
        np.testing.assert_allclose(middles, found[32:], atol=1e-2)


@pytest.mark.parametrize(("trained", "taps"), [(1, (2, 3)), (2, (2,)), (3, (1,)), ("all", ())])
def test_only_frozen_layers_are_tapped(make_encoder, tmp_path, trained, taps):
    encoder = load_encoder(make_encoder(tmp_path, n_layers=4))
    assert divide_encoder(encoder, trained, 64)[0].with_taps(encoder).taps == taps
