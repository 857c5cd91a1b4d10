"""A frozen transformer, held as plain data and run in batches of like length."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from transformers import AutoConfig, AutoModel

from skstance._encoder.attention import freeze_attention, shorten_attention
from skstance._encoder.batching import TOKENS_PER_BATCH, padded_length, plan_batches
from skstance._encoder.families import cut_ends
from skstance._encoder.fast import (
    allow_fewer_last_tokens,
    get_fast_model,
    keeping_first_tokens,
    without_random_weights,
)
from skstance._encoder.int8 import quantize_linear_layers, will_quantize
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import Runtime
from skstance._encoder.tokenizer import TextTokenizer
from skstance._encoder.weights import Weight
from skstance._language.samples import SAMPLE_POSTS
from skstance._language.wording import DEFAULT_TEXT_TEMPLATE, Wording

# Matrix products of fewer rows take another code path, which rounds differently.
_MIN_TOKENS_PER_BATCH = 16


class Encoded(NamedTuple):
    states: NDArray[np.float16]  # of the last layer
    boundary: int  # where the hypothesis starts, after the text and its separator
    # The mean state of the text and of the hypothesis, in each tapped layer, end to end.
    middles: NDArray[np.float16]


@dataclass(eq=False, repr=False)
class Encoder:
    """Everything needed to rebuild a transformer, with no file and no network."""

    config: dict[str, Any]
    weights: dict[str, Weight]
    tokenizer: TextTokenizer
    max_length: int
    uses_token_types: bool
    revision: str | None

    def __deepcopy__(self, memo: dict[int, Any]) -> Encoder:
        return self

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the contents, which identifies a revision wherever it came from."""
        digest = hashlib.sha256(json.dumps(self.config, sort_keys=True, default=str).encode())
        digest.update(self.tokenizer.definition.encode())
        for weight in self.weights.values():
            digest.update(weight.digest)
        return digest.hexdigest()

    @cached_property
    def width(self) -> int:
        return AutoConfig.for_model(**self.config).hidden_size

    @cached_property
    def n_layers(self) -> int:
        return AutoConfig.for_model(**self.config).num_hidden_layers

    @property
    def reads_entailment(self) -> bool:
        """Whether the model was trained to judge hypotheses."""
        return any("entail" in label.lower() for label in self.config["id2label"].values())

    def is_quantized(self, runtime: Runtime) -> bool:
        return will_quantize(runtime, self.config["model_type"], self.width)

    def count_room(self, max_length: int) -> int:
        """Return how many tokens a pair may have. Its hypothesis may take half of them."""
        return min(max_length, self.max_length) - self.tokenizer.count_special_tokens()

    def tokenize(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None, max_length: int
    ) -> list[Encoding]:
        """Tokenize texts or pairs, cutting a text that does not fit and never its hypothesis."""
        max_length = min(max_length, self.max_length)
        room = self.count_room(max_length)
        if hypotheses is None:
            return list(map(self.tokenizer.join, self.tokenizer.tokenize(texts, max(room, 1))))
        distinct = list(dict.fromkeys(hypotheses))
        tokens_of = dict(zip(distinct, self.tokenizer.tokenize(distinct, max_length), strict=True))
        for hypothesis, tokens in tokens_of.items():
            if len(tokens) > room // 2:
                raise ValueError(
                    f"The topic in {hypothesis[:80]!r} takes over half of the {max_length} tokens "
                    "of a row. Shorten it, or raise max_length (this encoder reads up to "
                    f"{self.max_length})."
                )
        pairs = []
        for text, hypothesis in zip(self.tokenizer.tokenize(texts, room), hypotheses, strict=True):
            text.truncate(room - len(tokens_of[hypothesis]))
            pairs.append(self.tokenizer.join(text, tokens_of[hypothesis]))
        return pairs

    def run(
        self,
        ids: Sequence[list[int]],
        token_types: Sequence[list[int]],
        runtime: Runtime,
        boundaries: Sequence[int] | None = None,
        taps: Sequence[int] = (),
        is_opening_enough: bool = False,
    ) -> Iterator[tuple[int, Encoded]]:
        """Yield each input's index and states, in no particular order."""
        boundaries = boundaries or list(map(len, ids))
        is_quantized = self.is_quantized(runtime)
        build = partial(self._build, runtime.dtype, is_quantized)
        model = get_fast_model(self, (self.fingerprint, is_quantized), runtime, build)
        is_opening_enough = is_opening_enough and self.n_layers not in taps
        pad_id = self.config.get("pad_token_id") or 0
        for batch in plan_batches(list(map(len, ids)), TOKENS_PER_BATCH[runtime.device.type]):
            length = min(padded_length(len(ids[batch[0]])), self.max_length)
            filled = batch * -(-_MIN_TOKENS_PER_BATCH // (length * len(batch)))
            inputs = {
                "input_ids": _pad([ids[i] for i in filled], length, pad_id),
                "attention_mask": _pad([[1] * len(ids[i]) for i in filled], length, 0),
            }
            if self.uses_token_types:
                inputs["token_type_ids"] = _pad([token_types[i] for i in filled], length, 0)
            inputs = {key: value.to(runtime.device) for key, value in inputs.items()}
            n_kept = -(-_MIN_TOKENS_PER_BATCH // len(filled)) if is_opening_enough else None
            with torch.inference_mode(), keeping_first_tokens(n_kept):
                output = model(**inputs, output_hidden_states=bool(taps))
                sides = _weigh_sides([(boundaries[i], len(ids[i])) for i in filled], length)
                means = [_average(output.hidden_states[tap], sides) for tap in taps]
            middles = torch.cat([torch.zeros(len(filled), 0), *means], dim=1).half().numpy()
            states = output.last_hidden_state.half().cpu().numpy()
            for row, index in enumerate(batch):
                own = states[row, : len(ids[index])].copy()
                yield index, Encoded(own, boundaries[index], middles[row].copy())

    def _build(self, dtype: torch.dtype, is_quantized: bool) -> torch.nn.Module:
        model = build_model(self.config)
        # The word table is up to half of the weights and is only looked up, so it is not cast
        # and copied: the rows that are looked up are.
        words = model.get_input_embeddings()
        words.register_forward_hook(lambda module, inputs, output: output.to(dtype))
        weights = {}
        for name, parameter in model.state_dict(keep_vars=True).items():
            weight = torch.from_numpy(self.weights[name].array)
            is_cast = weight.is_floating_point() and parameter is not words.weight
            weights[name] = weight.to(dtype) if is_cast else weight
        model.load_state_dict(weights, assign=True)
        freeze_attention(model)
        if is_quantized:
            quantize_linear_layers(model.eval(), partial(self._read_samples, model))
        allow_fewer_last_tokens(model)
        return model

    def _read_samples(self, model: torch.nn.Module) -> None:
        wording = Wording.read("auto", DEFAULT_TEXT_TEMPLATE)
        texts, topics = zip(*SAMPLE_POSTS, strict=True)
        pairs = wording.write_premises(texts), wording.write_hypotheses(topics)
        for tokens in self.tokenize(*pairs, self.max_length):
            types = {"token_type_ids": torch.tensor([tokens.type_ids])}
            model(torch.tensor([tokens.ids]), **types if self.uses_token_types else {})


def build_model(config: dict[str, Any], is_upper: bool = False, **options: Any) -> Any:
    """Return a transformer whose weights are yet to be loaded."""
    with seeded(0), without_random_weights():
        model = AutoModel.from_config(
            AutoConfig.for_model(**config), dtype=torch.float32, trust_remote_code=False, **options
        )
        cut_ends(model, is_upper)
    shorten_attention(model)
    return model


def _pad(rows: list[list[int]], length: int, value: int) -> torch.Tensor:
    return torch.tensor([row + [value] * (length - len(row)) for row in rows])


def _weigh_sides(ends: list[tuple[int, int]], length: int) -> torch.Tensor:
    """Return weights that average the text, after the opening token, and the hypothesis."""
    boundary, end = torch.tensor(ends).T[..., None]
    at = torch.arange(length)
    sides = torch.stack([(at > 0) & (at < boundary), (at >= boundary) & (at < end)], dim=1)
    return sides / sides.sum(-1, keepdim=True).clamp(min=1)


def _average(states: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    # Some families leave their states unnormalised, and a few huge tokens would drown the rest.
    states = torch.nn.functional.layer_norm(states.float(), states.shape[-1:])
    return (weights.to(states.device) @ states).flatten(1).cpu()
