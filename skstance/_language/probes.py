"""Plain cases of each role, whose answers show what a model's outputs mean."""

from skstance._input.rows import Rows

_TOPIC = "the new stadium"
_TEXTS = {
    "favor": [
        "I fully support the new stadium. Build it!",
        "The new stadium is a wonderful idea and I love it.",
        "So glad we are getting the new stadium, it will be great for everyone.",
        "I am voting yes to the new stadium.",
    ],
    "against": [
        "I strongly oppose the new stadium. Stop it!",
        "The new stadium is a terrible idea and I hate it.",
        "The new stadium is a disgraceful waste of money and must be scrapped.",
        "I am voting no to the new stadium.",
    ],
    "neutral": [
        "The train leaves at ten past four.",
        "Does anyone know a recipe for lentil soup?",
        "It may rain on Thursday.",
        "Just finished painting the kitchen.",
    ],
}
PROBES = {role: Rows(texts, [_TOPIC] * len(texts)) for role, texts in _TEXTS.items()}
