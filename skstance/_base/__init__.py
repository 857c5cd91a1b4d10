"""The base classes of the classifiers. Only `neural` imports torch."""
