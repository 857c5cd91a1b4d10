"""The adversary's schedule, and its score."""

import math
from dataclasses import dataclass
from typing import Any

from sklearn.metrics import f1_score
from skorch import NeuralNet
from skorch.callbacks import Callback

from skstance._training.callbacks import EpochPairs


@dataclass
class AdversarialSchedule(Callback):
    """After a warm-up, raise rho and lower the learning rate (TOAD's appendix A.1)."""

    warmup_epochs: int
    max_rho: float
    gamma: float
    alpha: float
    beta: float

    def on_epoch_begin(self, net: NeuralNet, **kwargs: Any) -> None:
        progress = max(0, len(net.history) - self.warmup_epochs) / net.max_epochs
        net.history.record("rho", self.max_rho * (2 / (1 + math.exp(-self.gamma * progress)) - 1))
        # By a ratio, so that it composes with a scheduler among the user's callbacks.
        decay = (1 + self.alpha * progress) ** -self.beta
        for group in net.optimizer_.param_groups:
            group["lr"] *= decay / group.get("decay", 1.0)
            group["decay"] = decay
        net.history.record("learning_rate", net.optimizer_.param_groups[0]["lr"])


class DiscriminatorF1(EpochPairs):
    """Record the macro-F1 of the topics guessed in training as `discriminator_f1`."""

    def on_epoch_end(self, net: NeuralNet, **kwargs: Any) -> None:
        score = f1_score(self.true_, self.guessed_, average="macro")
        net.history.record("discriminator_f1", float(score))
