import pytest
import torch
from transformers import AutoModelForSequenceClassification

from skstance._encoder.entailment import load_head
from skstance._encoder.families import FAMILIES
from skstance._encoder.loading import load_encoder
from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_head_gives_the_odds_that_transformers_gives(make_encoder, tmp_path, kind):
    folder = make_encoder(tmp_path, kind, verdicts=["contradiction", "neutral", "ENTAILMENT"])
    encoder = load_encoder(folder)
    head, reader = load_head(folder, encoder), Reader.of(encoder, 64)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    (pair,) = encoder.tokenize(["i love it"], ["trams"], 64)
    types = {"token_type_ids": torch.tensor([pair.type_ids])} if encoder.uses_token_types else {}
    output = model(torch.tensor([pair.ids]), output_hidden_states=True, **types)
    states, expected = output.hidden_states[-1], output.logits.softmax(1)[0, 2].item()
    odds = head(states.mean(1) if kind == "modernbert" else states[:, 0])
    assert odds.sigmoid().item() == pytest.approx(expected, abs=1e-6)
    vector = reader.read_vectors(["i love it"], ["trams"], Runtime.resolve("cpu", "float32"))
    assert head(torch.tensor(vector)).sigmoid().item() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [(None, "cannot judge hypotheses"), (["not_entailment", "other"], "one label for entailment")],
)
def test_other_encoders_are_refused(make_encoder, tmp_path, verdicts, message):
    folder = make_encoder(tmp_path, verdicts=verdicts)
    with pytest.raises(ValueError, match=message):
        load_head(folder, load_encoder(folder))
