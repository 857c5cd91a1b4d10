"""TOAD as published, and for speed."""

import os
from typing import Any

from skstance._encoder.loading import SMALL_ENCODER
from skstance._input.names import spelling_key
from skstance._preprocessing.tweets import make_paper_preprocessor
from skstance._toad.classifier import TOADClassifier
from skstance.embeddings import DistilledEmbeddings, WordVectors

_TABLE_8_PARAMETERS = (
    "hidden_size",
    "stance_hidden_size",
    "discriminator_hidden_size",
    "identity_weight",
    "gamma",
)
_TABLE_8 = {
    ("DT", "Donald Trump"): (80, 147, 85, 0.1, 14),
    ("HC", "Hillary Clinton"): (105, 278, 95, 0.1, 12),
    ("FM", "Feminist Movement"): (113, 201, 140, 10.0, 14),
    ("LA", "Legalization of Abortion"): (115, 222, 120, 10.0, 11),
    ("A", "Atheism"): (111, 213, 143, 1.0, 11),
    ("CC", "Climate Change is a Real Concern"): (105, 254, 90, 0.1, 10),
}


def toad_small(**params: Any) -> TOADClassifier:
    """Return TOAD on static vectors distilled from MiniLM: small and fast.

    It refuses topics that it was not trained on, where it does worse than a coin.

    Parameters
    ----------
    **params
        Any parameters of :class:`~skstance.TOADClassifier`, such as another ``encoder``.

    Examples
    --------
    >>> from skstance.presets import toad_small
    >>> model = toad_small(random_state=0)
    """
    model = TOADClassifier(
        embeddings=DistilledEmbeddings(n_components=200),
        encoder="auto-small",
        unseen_topics="refuse",
        beta=0.25,
        text_reconstruction_weight=0.05,
        topic_reconstruction_weight=0.05,
        class_weight=None,
        learning_rate=3e-3,
    )
    return model.set_params(**params)


def toad_paper(
    vectors: str | os.PathLike[str] | None = None, *, settings: str = "DT", **params: Any
) -> TOADClassifier:
    """Return TOAD as Allaway, Srikanth and McKeown (2021) describe it.

    That is their preprocessing, static vectors, and gradient reversal after a warm-up of 50 of
    100 epochs. Of the later epochs, the one with the best validation F_avg is kept. As in their
    code, and unlike their equations, the transformation is diagonal: a whole matrix diverges.

    Parameters
    ----------
    vectors : str or path, default=None
        A GloVe or word2vec text file; the paper used ``glove.twitter.27B.100d.txt``. None gives
        vectors distilled from MiniLM.
    settings : str, default="DT"
        The column of the paper's Table 8 to use: the held-out topic's name, or "DT", "HC", "FM",
        "LA", "A" or "CC".
    **params
        Any parameters of :class:`~skstance.TOADClassifier`.

    Examples
    --------
    >>> from skstance.presets import toad_paper
    >>> toad_paper(settings="Atheism").hidden_size
    111
    """
    columns = {spelling_key(name): row for names, row in _TABLE_8.items() for name in names}
    if (column := columns.get(spelling_key(str(settings)))) is None:
        raise ValueError(f"settings must name one of {list(_TABLE_8)}, got {settings!r}.")
    model = TOADClassifier(
        embeddings=DistilledEmbeddings() if vectors is None else WordVectors(vectors),
        # Given vectors, no encoder is read, and their language may be any.
        encoder=SMALL_ENCODER if vectors is None else "auto",
        preprocessor=make_paper_preprocessor(),
        max_length=20,
        max_windows=1,
        dropout=0.3,
        input_dropout=0.3,
        transformation="diagonal",
        adversary="reversal",
        adversary_weight=1.0,
        warmup_epochs=50,
        alpha=10.0,
        beta=0.25,
        text_reconstruction_weight=1.0,
        topic_reconstruction_weight=1.0,
        class_weight=None,
        max_epochs=100,
        learning_rate=1e-3,
        batch_size=64,
        validation_fraction=0.15,
        monitor="f_avg",
        patience=None,
    )
    return model.set_params(**dict(zip(_TABLE_8_PARAMETERS, column, strict=True)) | params)
