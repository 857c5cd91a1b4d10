"""Cutting an encoder in two, so that its lower layers run once and its top ones are trained."""

from dataclasses import replace

from transformers import AutoConfig

from skstance._encoder.encoder import Encoder
from skstance._encoder.families import LAYER_NUMBER, STACKED, can_split, keep_layers
from skstance._encoder.reader import Reader
from skstance._utils.caches import cached
from skstance._utils.messages import warn

_AUTO_LAYERS = 3


def divide_encoder(
    encoder: Encoder, trainable_layers: int | str, max_length: int
) -> tuple[Reader, Encoder | None]:
    """Return the encoder's frozen part, and the part to train if there is one."""
    layers = range(encoder.n_layers)
    problem = (
        f"The top layers of this {encoder.config['model_type']} encoder cannot be trained alone"
    )
    remedy = f"Set trainable_layers to 0 or 'all', or use one of the kinds {STACKED}."
    if trainable_layers == "auto" and not can_split(encoder.config):
        warn(f"{problem}, so none is trained. {remedy}")
        trainable_layers = 0
    if isinstance(trainable_layers, str):
        trainable_layers = {"all": len(layers), "auto": _AUTO_LAYERS}[trainable_layers]
    if trainable_layers == 0:
        return Reader.of(encoder, max_length), None
    if trainable_layers >= len(layers):
        return Reader.of(replace(encoder, weights={}), max_length, "ids"), encoder
    if not can_split(encoder.config):
        raise ValueError(f"{problem}. {remedy}")
    lower = _take_layers(encoder, layers[:-trainable_layers])
    return Reader.of(lower, max_length, "states"), _take_layers(encoder, layers[-trainable_layers:])


# So that a search's fits share one lower half, and with it the model that is built from it.
@cached(maxsize=2)
def _take_layers(encoder: Encoder, layers: range) -> Encoder:
    config = AutoConfig.for_model(**encoder.config)
    keep_layers(config, layers)
    weights = {}
    for name, weight in encoder.weights.items():
        if not (number := LAYER_NUMBER.search(name)):
            weights[name] = weight
        elif int(number[0]) in layers:
            weights[LAYER_NUMBER.sub(str(int(number[0]) - layers.start), name)] = weight
    return replace(encoder, config=config.to_dict(), weights=weights)
