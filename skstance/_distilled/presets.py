"""A student that is a small transformer."""

from typing import Any

from skstance.baselines import TransformerClassifier


def minilm_student(**params: Any) -> TransformerClassifier:
    """Return a student for :class:`~skstance.DistilledClassifier`: MiniLM, and n-grams.

    The top half of MiniLM is tuned, and the n-grams give two fifths of the logits.

    Parameters
    ----------
    **params
        Any parameters of :class:`~skstance.baselines.TransformerClassifier`.

    Examples
    --------
    >>> from skstance import DistilledClassifier
    >>> from skstance.presets import minilm_student
    >>> model = DistilledClassifier(student=minilm_student())
    """
    model = TransformerClassifier(
        encoder="auto-small",
        unseen_topics="refuse",
        trainable_layers=3,
        dropout=0.0,
        encoder_dropout=0.0,
        ngram_weight=0.4,
        max_epochs=2,
        learning_rate=2e-4,
        batch_size=32,
        validation_fraction=None,
    )
    return model.set_params(**params)
