"""Pretrained transformers: loading, storing and running them on (text, hypothesis) pairs."""
