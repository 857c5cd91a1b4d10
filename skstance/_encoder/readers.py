"""What a module reads of each row: the text, the topic or both, through one of two encoders."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from skstance._encoder.batching import TOKENS_PER_BATCH
from skstance._encoder.reader import Reader, TokenRows
from skstance._encoder.runtime import Runtime
from skstance._input.rows import Rows
from skstance._input.topics import number_topics
from skstance._language.samples import SAMPLE_POSTS
from skstance._language.wording import Wording

Sides = Literal["pair", "text", "topic"]


@dataclass(frozen=True)
class View:
    sides: Sides
    wording: Wording | None  # None for the bare strings
    by_sentence: bool  # whether the sentence encoder reads it, and not the main one

    def write(self, rows: Rows) -> list[list[str]]:
        """Return the column of strings to encode, or both columns of a pair."""
        texts, topics = rows.texts, rows.topics
        if self.wording:
            texts, topics = (
                self.wording.write_premises(texts),
                self.wording.write_hypotheses(topics),
            )
        return {"pair": [texts, topics], "text": [texts], "topic": [topics]}[self.sides]


class ViewBatch(NamedTuple):
    views: dict[str, tuple[Tensor, Tensor]]  # the tokens and their mask
    middles: dict[str, Tensor]
    topic_ids: Tensor  # 0 for a topic that has no parameters of its own
    runtime: Runtime  # of the encoder
    read_usual: Callable[[], TokenRows]  # fixed posts, on which layers are quantised

    def vectors(self, view: str) -> Tensor | None:
        """Return a view that a frozen encoder has summed up, if it is there."""
        return self.views[view][0][:, 0] if view in self.views else None

    @property
    def similarity(self) -> Tensor | None:
        """The cosine of text and topic, if a sentence encoder has read them."""
        texts, topics = self.vectors("text"), self.vectors("topic")
        return None if texts is None or topics is None else cosine_similarity(texts, topics)


@dataclass(frozen=True)
class ViewedRows:
    views: dict[str, TokenRows]
    topic_ids: Tensor
    runtime: Runtime
    read_usual: Callable[[], TokenRows]

    @property
    def lengths(self) -> Tensor:
        return next(iter(self.views.values())).lengths

    @property
    def tokens_per_batch(self) -> int:
        return TOKENS_PER_BATCH[self.runtime.device.type]

    def batch(self, indices: Tensor, device: torch.device) -> ViewBatch:
        views = {name: rows.take(indices, device) for name, rows in self.views.items()}
        middles = {name: rows.take_middles(indices, device) for name, rows in self.views.items()}
        topic_ids = self.topic_ids[indices].to(device)
        return ViewBatch(views, middles, topic_ids, self.runtime, self.read_usual)


@dataclass(frozen=True)
class Readers:
    main: Reader
    sentence: Reader | None
    views: dict[str, View]  # Batches go by the lengths of the first.
    topics: list[str]  # those that have parameters of their own

    def with_sentence_reader(self, sentence: Reader | None) -> Self:
        """Have that reader, if there is one, read the bare text and topic."""
        if sentence is None:
            return self
        views = {"text": View("text", None, True), "topic": View("topic", None, True)}
        return replace(self, sentence=sentence, views=self.views | views)

    @property
    def revisions(self) -> tuple[str | None, str | None]:
        return self.main.encoder.revision, self.sentence.encoder.revision if self.sentence else None

    def read(self, rows: Rows, runtime: Runtime) -> ViewedRows:
        # Like views go in one call, which fills the batches better.
        alike, found = defaultdict(list), dict[str, TokenRows]()
        for name, view in self.views.items():
            alike[view.by_sentence, view.sides == "pair"].append(name)
        for (by_sentence, is_pair), names in alike.items():
            reader = self.sentence if self.sentence and by_sentence else self.main
            written = [self.views[name].write(rows) for name in names]
            columns = [list(chain(*parts)) for parts in zip(*written, strict=True)]
            tokens = reader.read(columns[0], columns[1] if is_pair else None, runtime)
            found |= dict(zip(names, tokens.split(len(names)), strict=True))
        ids = torch.tensor(number_topics(rows.topics, self.topics))
        views = {name: found[name] for name in self.views}
        return ViewedRows(views, ids, runtime, partial(self._read_usual, runtime))

    def _read_usual(self, runtime: Runtime) -> TokenRows:
        usual = Rows(*map(list, zip(*SAMPLE_POSTS, strict=True)))
        quiet = replace(runtime, cache_folder=None, verbose=False)
        return next(iter(self.read(usual, quiet).views.values()))
