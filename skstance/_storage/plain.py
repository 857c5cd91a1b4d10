"""Dataclasses as plain data, and back. Other types register their own hooks."""

from cattrs import Converter

# Stored dataclasses have no defaults, so a migration that forgets a field raises.
converter = Converter(forbid_extra_keys=True, detailed_validation=False)

Words = frozenset[str]
converter.register_unstructure_hook_func(lambda t: t == Words, lambda w: " ".join(sorted(w)))
converter.register_structure_hook_func(lambda t: t == Words, lambda text, _: words(text))


def words(text: str) -> Words:
    return frozenset(text.split())
