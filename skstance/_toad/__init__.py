"""TOAD: stance on unseen topics, by adversarial learning."""

from skstance._toad.classifier import TOADClassifier

__all__ = ["TOADClassifier"]
