"""The same work as skstance's, written as its users would write it without skstance."""

import time
from collections.abc import Callable
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from skstance import CRABClassifier, TOADClassifier
from skstance._encoder.readers import ViewBatch
from skstance._nn.bicond import Batch, Tokens

ENCODER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
BATCH_SIZE = 32
Predict = Callable[[pd.DataFrame], Any]


def zero_shot_pipeline(device: str = "cpu") -> Predict:
    classify = pipeline("zero-shot-classification", ENCODER, dtype=torch.float32, device=device)

    def predict(X: pd.DataFrame) -> list[Any]:
        # Its labels are the same for a whole call, so each topic takes one.
        return [
            classify(
                rows["text"].tolist(),
                [f"{verb} {topic}" for verb in ("supports", "opposes", "is neutral towards")],
                hypothesis_template="The author {}.",
                batch_size=BATCH_SIZE,
            )
            for topic, rows in X.groupby("topic")
        ]

    return predict


@cache
def load_tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(ENCODER)


def run_sorted(run: Callable[[Tensor, Tensor], Any], X: pd.DataFrame) -> list[Any]:
    hypotheses = [f"The author is in favor of {topic}." for topic in X["topic"]]
    pairs = load_tokenizer()(X["text"].tolist(), hypotheses, truncation=True, max_length=256)
    ids = sorted(map(torch.tensor, pairs["input_ids"]), key=len)
    batches = (ids[start : start + BATCH_SIZE] for start in range(0, len(ids), BATCH_SIZE))
    padded = (pad_sequence(batch, batch_first=True) for batch in batches)
    with torch.inference_mode():
        return [run(batch, (batch != 0).long()) for batch in padded]


def plain_pass(dtype: torch.dtype, device: str = "cpu", encoder: str | None = None) -> Predict:
    model = AutoModelForSequenceClassification.from_pretrained(encoder or ENCODER, dtype=dtype)
    model.to(device)
    return partial(
        run_sorted, lambda ids, mask: model(ids.to(device), mask.to(device)).logits.cpu()
    )


def onnx_runtime_int8(folder: Path) -> Predict:
    from onnxruntime import InferenceSession, SessionOptions
    from onnxruntime.quantization import quantize_dynamic

    plain, quantized = folder / "encoder.onnx", folder / "encoder-int8.onnx"
    if not quantized.exists():
        model = AutoModelForSequenceClassification.from_pretrained(ENCODER, dtype=torch.float32)
        example, names = torch.ones(2, 9, dtype=torch.long), ["ids", "mask"]
        axes = dict.fromkeys(names, {0: "rows", 1: "tokens"})  # noqa: RUF024
        arguments = example, example.clone()
        torch.onnx.export(
            model, arguments, plain, input_names=names, dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(plain, quantized, op_types_to_quantize=["MatMul"], per_channel=True)
        plain.unlink()
    options = SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = InferenceSession(quantized, options)

    def run(ids: Tensor, mask: Tensor) -> Tensor:
        return torch.tensor(session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})[0])

    return partial(run_sorted, run)


def time_epoch(module: nn.Module, loader: DataLoader, losses: Callable[..., dict]) -> float:
    optimizer = torch.optim.Adam(module.train().parameters(), lr=5e-5)
    start = time.perf_counter()
    for batch in loader:
        optimizer.zero_grad()
        sum(losses(*batch).values()).backward()
        optimizer.step()
    return time.perf_counter() - start


class PlainTop(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(name, dtype=torch.float32)

    def forward(self, inputs: Any, *_: Any) -> Tensor:
        return self.model(**inputs).last_hidden_state


def plain_crab_epoch(fitted: CRABClassifier, X: pd.DataFrame, labels: list[int]) -> float:
    """Time the same heads and losses on transformers' own BERT, in float32."""
    module, tokenizer = deepcopy(fitted.module_), AutoTokenizer.from_pretrained(fitted.encoder)
    module.top = PlainTop(fitted.encoder)
    tokenize = partial(tokenizer, padding=True, return_tensors="pt")

    def losses(texts: list[str], topics: list[str], y: Tensor) -> dict[str, Tensor]:
        pairs, alone = tokenize(list(texts), list(topics)), tokenize(list(texts))
        zeros = torch.zeros_like(y)
        output = module(
            ViewBatch({"pair": (pairs, None), "text": (alone, None)}, {}, zeros, None, None)
        )
        return module.losses(output, partial(cross_entropy, target=y), zeros, (y != 2).long())

    rows = list(zip(fitted.preprocessor_.transform(X)["text"], X["topic"], labels, strict=True))
    return time_epoch(module, DataLoader(rows, fitted.batch_size, shuffle=True), losses)


class PackedEncoder(nn.Module):
    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.topic_lstm = nn.LSTM(input_size, hidden_size, bidirectional=True)
        self.text_lstm = nn.LSTM(input_size, hidden_size, bidirectional=True)

    def forward(self, texts: Tokens, topics: Tokens, _: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pack = partial(pack_padded_sequence, batch_first=True, enforce_sorted=False)
        topic_states, final = self.topic_lstm(pack(*topics))
        text_states, _ = self.text_lstm(pack(*texts), final)
        states = (
            pad_packed_sequence(one, batch_first=True)[0] for one in (text_states, topic_states)
        )
        return *states, torch.cat(tuple(final[0]), dim=-1)


def plain_toad_epoch(fitted: TOADClassifier, X: pd.DataFrame, labels: list[int]) -> float:
    """Time the same model on packed sequences, with the topic encoded for each row."""
    module, embeddings = deepcopy(fitted.module_), fitted.embeddings_
    module.encoder = PackedEncoder(module.config.input_size, module.config.hidden_size)
    table = torch.tensor(embeddings.vectors_).float()
    X = fitted.preprocessor_.transform(X)
    texts, topics = (
        [torch.tensor(ids or [0]) for ids in embeddings._look_up(X[name].tolist(), 256)]
        for name in ("text", "topic")
    )

    def collate(rows: list[tuple[Any, ...]]) -> tuple[Any, ...]:
        texts, topics, topic_labels, y = zip(*rows, strict=True)
        tokens = (
            Tokens(table[pad_sequence(ids, batch_first=True)], torch.tensor(list(map(len, ids))))
            for ids in (texts, topics)
        )
        return Batch(*tokens, torch.arange(len(rows))), torch.tensor(topic_labels), torch.tensor(y)

    def losses(batch: Batch, topic_labels: Tensor, y: Tensor) -> dict[str, Tensor]:
        output = module(batch)
        others = module.unsupervised_losses(batch, output, topic_labels, rho=0.3)
        return others | {"stance": cross_entropy(output.logits, y)}

    rows = list(zip(texts, topics, pd.factorize(X["topic"])[0], labels, strict=True))
    loader = DataLoader(rows, fitted.batch_size, shuffle=True, collate_fn=collate)
    return time_epoch(module, loader, losses)
