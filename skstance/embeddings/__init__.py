"""The token vectors that ``TOADClassifier(embeddings=...)`` reads."""

from skstance._utils.caches import clear_cache
from skstance.embeddings._contextual import ContextualEmbeddings
from skstance.embeddings._distilled import DistilledEmbeddings
from skstance.embeddings._word_vectors import WordVectors

__all__ = ["ContextualEmbeddings", "DistilledEmbeddings", "WordVectors", "clear_cache"]
