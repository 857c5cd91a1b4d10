"""Bringing an encoder's vectors to a length of about 1, so that one penalty suits any encoder."""

from torch import Tensor

# For rows that are all alike, whose differences are only rounding.
_MIN_SCALE = 0.1


def find_center_and_scale(vectors: Tensor) -> tuple[Tensor, Tensor]:
    center = vectors.mean(0)
    return center, vectors.var(0).sum().sqrt().clamp(min=_MIN_SCALE * center.norm())
