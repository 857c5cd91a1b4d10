"""Rows as they were meant: quotes set apart, and one spelling of each topic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skstance._input.names import spelling_key
from skstance._input.rows import Rows
from skstance._language.cleaning import split_quotes
from skstance._preprocessing.tweets import preprocess


@dataclass(frozen=True)
class Reading:
    quote: str | None  # the pattern of quoted lines
    spellings: list[str]  # of the topics seen in fit

    @cached_property
    def _spelling_of_key(self) -> dict[str, str]:
        return {spelling_key(topic): topic for topic in self.spellings}

    def prepare(self, rows: Rows, preprocessor: Any) -> Rows:
        rows = self.respell(preprocess(self.set_quotes_apart(rows), preprocessor))
        if not any(rows.contexts or ()):
            return rows
        parents = self.set_quotes_apart(Rows(rows.all_contexts, rows.topics))
        pairs = zip(rows.all_contexts, preprocess(parents, preprocessor).texts, strict=True)
        return Rows(rows.texts, rows.topics, [given and clean for given, clean in pairs])

    def set_quotes_apart(self, rows: Rows) -> Rows:
        """What a reply quotes is what it answers, so that becomes its context."""
        if self.quote is None:
            return rows
        texts, quotes = zip(*(split_quotes(self.quote, text) for text in rows.texts), strict=True)
        contexts = [quote or given for quote, given in zip(quotes, rows.all_contexts, strict=True)]
        return Rows(list(texts), rows.topics, contexts if any(contexts) else None)

    def respell(self, rows: Rows) -> Rows:
        known = self._spelling_of_key
        spelling = {topic: known.get(spelling_key(topic), topic) for topic in set(rows.topics)}
        return Rows(rows.texts, [spelling[topic] for topic in rows.topics], rows.contexts)
