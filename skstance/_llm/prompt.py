"""The messages for a row. Posts go in as JSON, one row to a request."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skstance._input.names import spelling_key
from skstance._input.roles import DEFAULT_LABELS, NAME_THE_ROLES, Roles
from skstance._input.rows import Rows
from skstance._language import instructions
from skstance._utils.messages import warn_of_rows

Message = dict[str, str]
Codebook = str | Mapping[Any, str] | None

# Servers read the likes of <|im_end|> and [INST] as the end of a turn, wherever they stand.
_OPENS_MARKUP = re.compile(r"[<\[](?![\s\d])")
_MOST_CHARACTERS = 60_000
# Every request pays for the examples again.
_LONGEST_EXAMPLE = 1000


@dataclass(frozen=True)
class Prompt:
    names: list[str]  # what the model calls each class
    opening: list[Message]  # the instructions, and then the examples
    reminder: str
    most_characters: int

    @classmethod
    def write(cls, classes: NDArray[Any], roles: Roles, codebook: Codebook) -> Self:
        names, definitions = _define(classes.tolist(), roles, codebook)
        listed = ", ".join(names)
        task = instructions.TASK.format(
            definitions="\n".join(map(": ".join, zip(names, definitions, strict=True))),
            codebook=instructions.CODEBOOK.format(text=codebook) * isinstance(codebook, str),
            names=listed,
        )
        opening = [{"role": "system", "content": task}]
        return cls(names, opening, instructions.REMINDER.format(names=listed), _MOST_CHARACTERS)

    def add_examples(self, rows: Rows, labels: NDArray[np.intp], n_examples: int) -> None:
        """Take the classes in turn. A hash stands for chance, so a refit draws the same posts."""
        posts = self.write_posts(rows, is_quiet=True)
        label_of = dict(sorted(zip(posts, labels.tolist(), strict=True)))
        short = sorted((post for post in label_of if len(post) <= _LONGEST_EXAMPLE), key=_digest)
        by_class = [[one for one in short if label_of[one] == at] for at in range(len(self.names))]
        chosen = list(filter(None, chain(*zip_longest(*by_class))))[:n_examples]
        for post in sorted(chosen, key=lambda post: _digest(post)[::-1]):
            answer = json.dumps({"stance": self.names[label_of[post]]}, ensure_ascii=False)
            self.opening.append({"role": "user", "content": post})
            self.opening.append({"role": "assistant", "content": answer})

    def add_own_examples(self, roles: Roles) -> None:
        shown = [one for one in instructions.EXAMPLES if roles.count(one[2]) == 1]
        rows = Rows([text for text, _, _ in shown], [topic for _, topic, _ in shown])
        self.add_examples(rows, np.array([roles.index(one[2]) for one in shown]), len(shown))

    def write_posts(self, rows: Rows, is_quiet: bool = False) -> list[str]:
        most, contexts = self.most_characters, rows.all_contexts
        warn_of_rows(
            sum(len(text) > most for text in rows.texts) * (not is_quiet),
            f"go on beyond {most:,} characters, and the rest of them is not read. Split them.",
        )
        return [
            _as_data({"topic": topic[:most], "context": context[:most], "post": text[:most]})
            for text, topic, context in zip(rows.texts, rows.topics, contexts, strict=True)
        ]

    def write_messages(self, post: str, is_repeat: bool) -> list[Message]:
        content = f"{post}\n\n{self.reminder}" if is_repeat else post
        return [*self.opening, {"role": "user", "content": content}]


def _define(classes: list[Any], roles: Roles, codebook: Codebook) -> tuple[list[str], list[str]]:
    """Return the name and the definition of each class."""
    given = codebook if isinstance(codebook, Mapping) else {}
    if strangers := [label for label in given if label not in classes]:
        raise ValueError(
            f"codebook defines {strangers}, which are not among the classes {classes}."
        )
    names, definitions = [], []
    for label, role in zip(classes, roles, strict=True):
        has_own_role = role in DEFAULT_LABELS and roles.count(role) == 1
        usual = instructions.DEFINITION_OF_NAME.get(spelling_key(str(label)))
        if role in instructions.DEFINITION_OF_ROLE and not (usual and len(classes) > 3):
            usual = instructions.DEFINITION_OF_ROLE[role]
        # A codebook's text calls the classes what its author does.
        names.append(DEFAULT_LABELS[str(role)] if has_own_role and not codebook else str(label))
        definitions.append(given.get(label) or usual or "See the codebook.")
        if not (given.get(label) or usual or isinstance(codebook, str)):
            raise ValueError(
                f"The model cannot know what the class {label!r} means. Define it in codebook=. "
                + NAME_THE_ROLES
            )
    return names, definitions


def _as_data(fields: dict[str, str]) -> str:
    present = {name: value for name, value in fields.items() if value or name != "context"}
    text = json.dumps(present, ensure_ascii=False)
    return _OPENS_MARKUP.sub(lambda mark: f"\\u{ord(mark[0]):04x}", text)


def _digest(post: str) -> bytes:
    return hashlib.sha256(post.encode()).digest()
