"""Copies of training rows with the topic reworded, so that a model must read the topic."""

from collections.abc import Sequence
from hashlib import blake2b

from skstance._input.roles import opposite_classes
from skstance._input.rows import Rows
from skstance._language.rewording import reword
from skstance._language.wording import Wording
from skstance._training.examples import Examples


def add_reworded_rows(
    examples: Examples, roles: Sequence[str | None], rate: float, wording: Wording
) -> Examples:
    """Copy a share of the rows with topic and stance reversed, and half as many only reworded."""
    opposite = opposite_classes(roles)
    rows, labeled = examples.rows, examples.labeled_training_rows()
    for reverse, share in ((True, rate), (False, rate / 2)):
        wordings = {
            topic: reword(*wording.understand(topic), reverse) for topic in set(rows.topics)
        }
        chosen, topics = [], []
        for index in labeled:
            # Drawn from the row and not from the seed, so that folds share their encodings.
            key = ascii((rows.texts[index], rows.topics[index], reverse)).encode()
            choice, draw = divmod(int.from_bytes(blake2b(key, digest_size=8).digest()), 2**32)
            if draw < share * 2**32:
                options = wordings[rows.topics[index]]
                chosen.append(index)
                topics.append(options[choice % len(options)])
        targets = examples.targets[chosen]
        examples = examples.extend(
            Rows(rows.take(chosen).texts, topics),
            targets[:, opposite] if reverse else targets,
            weights=examples.weights[chosen],
            origins=examples.origins[chosen],
        )
    return examples
