"""The transformers of X and of y."""

from skstance._preprocessing.labelers import STTLabeler, TMTLabeler
from skstance._preprocessing.tweets import TweetPreprocessor

__all__ = ["STTLabeler", "TMTLabeler", "TweetPreprocessor"]
