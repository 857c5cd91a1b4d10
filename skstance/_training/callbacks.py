"""skorch callbacks: schedules, validation scores, early stopping and progress."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, LRScheduler
from torch import Tensor

from skstance._input.roles import Roles, side_classes, warn_of_roles
from skstance._utils.parameters import Verbose
from skstance._utils.progress import progress_bar
from skstance.metrics._outcomes import Outcomes

_WARM_UP_SHARE = 0.06


def warm_up_and_decay(n_steps: int) -> Callback:
    """Raise the learning rate over the first steps, then lower it in a line to zero."""
    rising = _WARM_UP_SHARE * n_steps
    return LRScheduler(
        "LambdaLR",
        lr_lambda=lambda step: min((step + 1) / rising, max(0, 1 - step / n_steps)),
        step_every="batch",
    )


class EpochPairs(Callback):
    """Gathers an epoch's true and guessed indices, for a score at its end."""

    def on_epoch_begin(self, net: NeuralNet, **kwargs: Any) -> None:
        self.true_: list[int] = []
        self.guessed_: list[int] = []

    def add(self, true: Tensor, scores: Tensor) -> None:
        self.true_ += true.tolist()
        self.guessed_ += scores.argmax(-1).tolist()


@dataclass
class ValidationScores(EpochPairs):
    """Record `valid_macro_f1` and, if the neutral class is known, `valid_f_avg`."""

    roles: Roles

    def on_batch_end(
        self, net: NeuralNet, batch: Any, training: bool, y_pred: Any, **kwargs: Any
    ) -> None:
        if not training:
            self.add(batch[1], y_pred)

    def on_epoch_end(self, net: NeuralNet, **kwargs: Any) -> None:
        true, guessed = np.array([self.true_, self.guessed_])
        outcomes = Outcomes(np.arange(len(self.roles)), self.roles, true, guessed)
        net.history.record("valid_macro_f1", float(outcomes.macro_f1(outcomes.confusion())))
        if outcomes.knows_sides:
            net.history.record("valid_f_avg", float(outcomes.f_avg(outcomes.confusion())))


class KeepBestEpoch(EarlyStopping):
    """Stop early and keep the best weights, counting only epochs after the warm-up."""

    def __init__(self, monitor: str, patience: int | None, warmup_epochs: int) -> None:
        super().__init__(
            monitor,
            patience,
            threshold=0,
            threshold_mode="abs",
            lower_is_better=monitor == "valid_loss",
            load_best=True,
        )
        self.warmup_epochs = warmup_epochs

    def on_epoch_end(self, net: NeuralNet, **kwargs: Any) -> None:
        if len(net.history) > self.warmup_epochs:
            super().on_epoch_end(net, **kwargs)


def validation_callbacks(
    roles: Roles, monitor: str | None, patience: int | None, warmup_epochs: int = 0
) -> list[Callback]:
    callbacks = [ValidationScores(roles)]
    if monitor == "f_avg" and side_classes(roles) is None:
        warn_of_roles(
            "monitor='f_avg' needs to know the neutral class, so the validation loss picks the "
            "epoch instead."
        )
        monitor = "loss"
    if monitor is None:
        return callbacks
    return [*callbacks, KeepBestEpoch(f"valid_{monitor}", patience, warmup_epochs)]


@dataclass
class ProgressBar(Callback):
    verbose: Verbose
    n_rows: int

    def on_train_begin(self, net: NeuralNet, **kwargs: Any) -> None:
        batches = net.max_epochs * math.ceil(self.n_rows / net.batch_size)
        self.bar_ = progress_bar("Training", batches, "batch", self.verbose)

    def on_batch_end(self, net: NeuralNet, training: bool, **kwargs: Any) -> None:
        self.bar_.update(int(training))

    def on_train_end(self, net: NeuralNet, **kwargs: Any) -> None:
        self.bar_.close()
