"""What CRAB subtracts from a prediction: Figure 5 of its paper."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from skstance._utils.plots import AS_TEXT
from skstance.inspection._models import as_one_row, find_classifier
from skstance.inspection._plotting import Display, wrap

_BARS = {
    "direct": "The text alone (direct effect)",
    "total": "With the bias (total effect)",
    "indirect": "Debiased (indirect effect)",
}


def causal_effects(model: Any, text: str, topic: str | None = None) -> pd.DataFrame:
    """Return CRAB's effects on each class for one text, on the scale of its logits.

    Parameters
    ----------
    model : fitted CRABClassifier
        Also at the end of a pipeline or search.
    text : str
        One text.
    topic : str, default=None
        None means the model's ``topic``.

    Returns
    -------
    pandas.DataFrame
        A row for each class, with the effects of :meth:`~skstance.CRABClassifier.get_effects`
        divided by the model's temperature. Under the default weights, the softmax of ``indirect``
        is ``predict_proba``.

    Examples
    --------
    >>> from skstance import CRABClassifier
    >>> from skstance.datasets import load_sample
    >>> from skstance.inspection import causal_effects
    >>> X, y = load_sample(return_X_y=True)
    >>> model = CRABClassifier(trainable_layers=0, random_state=0).fit(X[::5], y[::5])
    >>> causal_effects(model, "Trams are wonderful!", "trams")["indirect"].idxmax()
    'FAVOR'
    """
    classifier, X = find_classifier(model, as_one_row(text, topic), "get_effects", "CRABClassifier")
    effects = {name: values[0] for name, values in classifier.get_effects(X).items()}
    return pd.DataFrame(effects, pd.Index(classifier.classes_, name="stance")) / (
        classifier.temperature_
    )


class EffectsDisplay(Display):
    """The probabilities that each effect of :func:`causal_effects` would give by itself.

    Parameters
    ----------
    effects : pandas.DataFrame
        What that function returns.

    Examples
    --------
    >>> import pandas as pd
    >>> from skstance.inspection import EffectsDisplay
    >>> effects = {"total": [1, 0.5], "direct": [1, 0], "indirect": [0, 0.5]}
    >>> display = EffectsDisplay(pd.DataFrame(effects, ["AGAINST", "FAVOR"])).plot()
    """

    def __init__(self, effects: pd.DataFrame) -> None:
        self.effects = effects

    @classmethod
    def from_estimator(
        cls, model: Any, text: str, topic: str | None = None, *, ax: Any = None
    ) -> Self:
        """Compute and draw."""
        return cls(causal_effects(model, text, topic)).plot(ax)

    def _size(self) -> tuple[float, float]:
        return 7, 4

    def _draw(self, ax: Any) -> None:
        places = np.arange(len(self.effects))
        for shift, (effect, label) in zip((-0.27, 0, 0.27), _BARS.items(), strict=True):
            heights = softmax(self.effects[effect].to_numpy())
            ax.bar_label(ax.bar(places + shift, heights, 0.25, label=label), fmt="%.2f")
        ax.set_xticks(places, wrap(self.effects.index, 15), **AS_TEXT)
        ax.set(ylabel="Probability", ylim=(0, 1.4), yticks=np.linspace(0, 1, 6))
        ax.legend(loc="upper left", frameon=False)
