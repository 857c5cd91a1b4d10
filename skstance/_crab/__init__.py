"""CRAB as a scikit-learn classifier."""

from skstance._crab.classifier import CRABClassifier

__all__ = ["CRABClassifier"]
