"""A fast classifier that hands its doubts to a slow one."""

from skstance._cascade.classifier import CascadeClassifier

__all__ = ["CascadeClassifier"]
