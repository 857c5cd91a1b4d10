"""Static subword vectors distilled from a transformer."""

from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from skstance._encoder import cache
from skstance._encoder.encoder import Encoder
from skstance._encoder.loading import load_encoder
from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import Runtime
from skstance._encoder.tokenizer import TextTokenizer
from skstance._input.rows import Rows
from skstance._utils.parameters import Count, parameters
from skstance._utils.progress import progress_bar
from skstance.embeddings._base import Settings, StaticEmbeddings
from skstance.embeddings._projection import fit_projection


@parameters
class DistilledEmbeddings(StaticEmbeddings):
    """One vector for each subword of the estimator's ``encoder``.

    The encoder reads each entry of its vocabulary alone, once. The fitted model keeps that table
    and the tokenizer, but not the encoder, so it is small and fast, and words that training
    never saw still get pretrained vectors. The idea is Model2Vec's (Tulkens and van Dongen, 2024).

    Parameters
    ----------
    n_components : int, default=100
        How many principal components to keep, at most the encoder's width.

    Attributes
    ----------
    vectors_ : ndarray of shape (n_subwords + 1, n_components)
        The table. Its last row is zero, and stands for an empty text.
    revision_ : str or None
        The encoder's commit on the Hugging Face Hub; None for a folder.

    Examples
    --------
    >>> from skstance import TOADClassifier
    >>> from skstance.embeddings import DistilledEmbeddings
    >>> model = TOADClassifier(
    ...     embeddings=DistilledEmbeddings(), encoder="sentence-transformers/all-MiniLM-L6-v2"
    ... )
    """

    n_components: Count = 100

    _parts: ClassVar = {"tokenizer_": TextTokenizer}

    def _make_ruler(self, settings: Settings) -> Ruler:
        tokenizer = load_encoder(settings.encoder, settings.revision).tokenizer
        return Ruler(tokenizer, settings.max_length, [])

    def _fit(self, rows: Rows, settings: Settings, runtime: Runtime) -> None:
        encoder = load_encoder(settings.encoder, settings.revision)
        key = cache.make_key(encoder, runtime, "distilled", self.n_components)
        (table,) = cache.compute_once(
            key,
            runtime.cache_folder,
            lambda: (_distill(encoder, self.n_components, runtime),),
        )
        self.vectors_ = table.copy()
        self.tokenizer_, self.revision_ = encoder.tokenizer, encoder.revision
        self.max_length_ = settings.max_length

    def _look_up(self, texts: list[str], max_tokens: int) -> list[list[int]]:
        return [tokens.ids for tokens in self.tokenizer_.tokenize(texts, max_tokens)]

    def _locate_tokens(self, text: str, topic: str) -> tuple[str, list[tuple[int, int]]]:
        return self.tokenizer_.locate(text, self.max_length_)


def _distill(encoder: Encoder, n_components: int, runtime: Runtime) -> NDArray[np.float16]:
    ids = encoder.tokenizer.frame_each_token()
    means = {}
    with progress_bar("Distilling", len(ids), "token", runtime.verbose) as bar:
        for index, (states, *_) in encoder.run(ids, [[0] * len(ids[0])] * len(ids), runtime):
            means[index] = states.mean(0, dtype=np.float32)
            bar.update()
    table = torch.from_numpy(np.stack([means[index] for index in range(len(ids))]))
    mean, projection = fit_projection(table, n_components, torch.ones(len(table)))
    return np.pad(((table - mean) @ projection).half().numpy(), [(0, 1), (0, 0)])
