"""CRAB as published."""

from typing import Any

from skstance._crab.classifier import CRABClassifier
from skstance._encoder.loading import BERT_BASE


def crab_paper(**params: Any) -> CRABClassifier:
    """Return CRAB as Yuan, Zhao and Qin (2022) describe it: BERT-base, fully fine-tuned.

    The text branch shares that encoder. The paper does not say how long it trains; of three
    epochs, the one with the best validation F_avg is kept. It gives the fused score no loss, and
    here that has a small one. The heads start at zero, and so learn faster than the encoder.

    Parameters
    ----------
    **params
        Any parameters of :class:`~skstance.CRABClassifier`.

    Examples
    --------
    >>> from skstance.presets import crab_paper
    >>> crab_paper(random_state=0).trainable_layers
    'all'
    """
    model = CRABClassifier(
        encoder=BERT_BASE,
        text_encoder=None,
        trainable_layers="all",
        template="{topic}",
        text_template="{text}",
        max_windows=1,
        stance_head=False,
        dropout=0.5,
        encoder_dropout=0.1,
        fused_weight=0.1,
        tmt_weight=0.1,
        stt_weight=0.2,
        direct_effect_weight=1.0,
        negation_rate=0.0,
        prefit_head=False,
        max_epochs=3,
        learning_rate=5e-5,
        head_rate_factor=20.0,
        batch_size=8,
        validation_fraction=0.15,
        monitor="f_avg",
    )
    return model.set_params(**params)
