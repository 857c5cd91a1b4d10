"""Each family of encoders works in each classifier."""

import pickle

import numpy as np
import pytest
from transformers import AutoConfig

from skstance._encoder.loading import load_encoder

pytestmark = pytest.mark.needs("encoder")


@pytest.fixture(scope="session", params=["modernbert", "electra", "camembert", "deberta"])
def folder(request, make_encoder, tmp_path_factory):
    return make_encoder(
        tmp_path_factory.mktemp("nli"), request.param, verdicts=["entailment", "no"]
    )


def test_it_is_fitted_and_stored(make_class, folder, rows):
    model = make_class(encoder=folder, max_epochs=1).fit(*rows)
    probabilities = model.predict_proba(rows[0])
    assert np.ptp(probabilities, axis=0).min() > 1e-5
    stored = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(stored.predict_proba(rows[0]), probabilities)


def test_it_learns(make_main, folder, posts):
    assert make_main(encoder=folder, max_epochs=6).fit(*posts).score(*posts) > 0.8


@pytest.mark.parametrize("kind", ["modernbert", "electra", "camembert", "deberta"])
def test_crab_trains_three_layers_by_itself(crab, make_encoder, tmp_path, rows, kind):
    folder = make_encoder(tmp_path, kind, n_layers=5)
    model = crab(encoder=folder, trainable_layers="auto").fit(*rows)
    pretrained = {weight.array.tobytes() for weight in load_encoder(folder).weights.values()}
    trained = model.module_.top.model.state_dict()
    layers = {name: one for name, one in trained.items() if "layer" in name and one.dim() == 2}
    assert {name.split(".")[1 if kind == "modernbert" else 2] for name in layers} == set("012")
    assert not any(one.numpy().tobytes() in pretrained for one in layers.values())


@pytest.mark.parametrize(
    ("kind", "options"), [("gpt2", {}), ("llama", {}), ("t5", {}), ("bert", {"is_decoder": True})]
)
def test_decoders_are_refused_from_their_config_alone(make_main, rows, tmp_path, kind, options):
    AutoConfig.for_model(kind, **options).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="Use an encoder-only model"):
        make_main(encoder=tmp_path).fit(*rows)
