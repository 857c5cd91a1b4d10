"""Fit the stance heads that ship with the package, and write them into it.

The weights are fitted on the package's corpus alone. Dev rows of public sets choose six constants.
"""

from itertools import product
from pathlib import Path

import numpy as np
import torch
from common import parse_arguments
from real_posts import read_neutral_posts, read_set
from scipy.optimize import minimize_scalar
from torch.nn.functional import cross_entropy

from skstance import TweetPreprocessor
from skstance._encoder import loading
from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime
from skstance._input.roles import DEFAULT_LABELS
from skstance._input.rows import read_rows
from skstance._language.wording import DEFAULT_TEXT_TEMPLATE, Wording
from skstance._stance_head import fitting
from skstance._stance_head.fitting import Adjustment
from skstance._stance_head.head import HeadShape, StanceHead
from skstance.metrics._outcomes import f1_by_class

ENGLISH = ["SemEval", "MPCHI", "Emergent", "VAST", "neutral"]
HEADS = {
    "default": (loading.DEFAULT_ENCODER, "en", ENGLISH),
    "large": (loading.LARGE_ENCODER, "en", ENGLISH),
    "multilingual": (
        loading.MULTILINGUAL_ENCODER,
        "other",
        ["x-stance", "Catalonia", "MPCHI", "neutral"],
    ),
}
FOLDER = Path(fitting.__file__).with_name("weights")
# The least recall of NONE that is wanted on each set, with a margin for other rows.
RECALL, RECALL_OF_PLAIN_POSTS = 0.55, 0.95
FAVOR, NEUTRAL = np.arange(-0.75, 0.8, 0.25), np.arange(-2.5, 0.6, 0.25)
BELOW, ABOVE = (0, 0.5, 1, 1.5, 2, 3), (0, 0.5, 1, 1.5)


class Tuning:
    """A head's logits on the dev sets, under any adjustment."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        encoder_name, language, sets = HEADS[name]
        encoder, is_english = loading.load_encoder(encoder_name), language == "en"
        small = loading.load_encoder(loading.choose_encoder("auto-small", language))
        reader, sentence = Reader.of(encoder, 256).with_taps(encoder), Reader.of(small, 256)
        wording = Wording.read("auto", DEFAULT_TEXT_TEMPLATE, "auto", is_english)
        self.key = fitting.name_head(reader, [wording])
        self.weights = fitting.fit_head(reader, [wording], runtime)
        plain = fitting.adjust(self.weights, Adjustment(1, 0, 0, (0, 0, 0)))
        head = StanceHead(HeadShape(len(plain["center"]), 3))
        head.load_state_dict({key: torch.tensor(one) for key, one in plain.items()}, strict=False)
        head.cosines.copy_(fitting.measure_cosines(sentence, is_english, runtime))
        # From here on, a head that passes those logits through stands in for it.
        self.head, self.sets = StanceHead(HeadShape(3, 3)), {}
        self.head.cosines.copy_(head.cosines)
        for set_name in sets:
            frame = read_neutral_posts(True) if set_name == "neutral" else read_set(set_name, True)
            rows = read_rows(TweetPreprocessor().transform(frame))
            pairs = wording.write_premises(rows.texts), wording.write_hypotheses(rows.topics)
            self.sets[set_name] = (
                head.score_roles(torch.from_numpy(reader.read_vectors(*pairs, runtime))),
                fitting.measure_similarity(sentence, rows, runtime),
                torch.tensor(list(map([*DEFAULT_LABELS.values()].index, frame["stance"]))),
            )

    def run(self, by: Adjustment, has_similarity: bool = True) -> dict[str, tuple]:
        through = {
            "center": np.zeros(3),
            "scale": np.ones(3),
            "weight": np.eye(3),
            "bias": np.zeros(3),
        }
        for name, value in fitting.adjust(through, by).items():
            getattr(self.head, name).copy_(torch.from_numpy(value))
        return {
            name: (
                self.head.score_roles(logits, cosines if has_similarity else None)[
                    :, : y.max() + 1
                ],
                y,
            )
            for name, (logits, cosines, y) in self.sets.items()
        }

    def judge(self, by: Adjustment, has_similarity: bool = True) -> float:
        """Return the mean macro-F1, less a penalty for each recall of NONE that falls short."""
        scores, shortfall = [], 0.0
        for name, (logits, y) in self.run(by, has_similarity).items():
            size = logits.shape[1]
            confusion = np.bincount(y * size + logits.argmax(1), minlength=size**2).reshape(
                size, -1
            )
            if name != "neutral":
                scores.append(f1_by_class(confusion).mean())
            if size == 3:
                wanted = RECALL_OF_PLAIN_POSTS if name == "neutral" else RECALL
                shortfall += max(wanted - confusion[2, 2] / confusion[2].sum(), 0)
        return np.mean(scores) - shortfall / 4

    def choose(self) -> Adjustment:
        grid = product(FAVOR, product(NEUTRAL, BELOW, ABOVE))
        best = max((Adjustment(1, favor, 0, rest) for favor, rest in grid), key=self.judge)
        # `neutral` is for models without a sentence encoder. With one, it is taken out again.
        alone = max(NEUTRAL, key=lambda one: self.judge(best._replace(neutral=one), False))
        constant, *slopes = best.by_similarity
        best = best._replace(neutral=alone, by_similarity=(constant - alone, *slopes))

        def loss(sharpness: float) -> float:
            outputs = self.run(best._replace(sharpness=sharpness))
            return sum(
                cross_entropy(*outputs[name]).item() for name in outputs.keys() - {"neutral"}
            )

        return best._replace(sharpness=minimize_scalar(loss, bounds=(0.2, 2)).x.round(2))


def main() -> None:
    arguments = parse_arguments(__doc__, list(HEADS))
    for name in arguments.models:
        tuning = Tuning(name, Runtime.resolve(memory=arguments.output))
        adjustment = tuning.choose()
        print(name, adjustment, f"dev score {tuning.judge(adjustment):.3f}")
        for old in FOLDER.glob(f"{name}-*.npz"):
            old.unlink()
        np.savez(FOLDER / f"{name}-{tuning.key}.npz", **fitting.adjust(tuning.weights, adjustment))


if __name__ == "__main__":
    main()
