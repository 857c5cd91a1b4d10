"""A large language model behind an OpenAI-compatible server."""

from skstance._llm.classifier import LLMClassifier

__all__ = ["LLMClassifier"]
