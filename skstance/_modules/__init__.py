"""Torch modules, which know nothing of scikit-learn."""
