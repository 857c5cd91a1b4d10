"""What differs between servers. Each is asked for all that helps, less what it turns down."""

import re
from typing import Any

from skstance._llm.prompt import Message

# Each concession, and what a server's complaint must name for it to be made.
_CONCESSIONS = {
    # Ollama knows only the old name, and OpenAI's reasoning models only the new.
    "new name of limit": "max_tokens",
    # vLLM refuses a limit for which its context has no room.
    "no limit": "max_completion_tokens|max_tokens|maximum context length is",
    "no temperature": "temperature",
    "no logprobs": "logprobs|log prob",
    "no schema": "response_format|json_schema|json schema|json mode|structured output",
    "no system role": "system role|system message|'system'|developer instruction|must alternate",
}
# The most that every server allows.
_ALTERNATIVES = 5

Dialect = frozenset[str]


def concede(dialect: Dialect, complaint: str) -> Dialect | None:
    """Return the dialect to try next, if the complaint names something that can be given up."""
    for name, pattern in _CONCESSIONS.items():
        if name not in dialect and re.search(pattern, complaint, re.IGNORECASE):
            return dialect | {name}
    return None


def write_request(
    dialect: Dialect, messages: list[Message], names: list[str], max_tokens: int
) -> dict[str, Any]:
    if "no system role" in dialect:
        system, first, *rest = messages
        messages = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
    limit = "max_completion_tokens" if "new name of limit" in dialect else "max_tokens"
    schema = {
        "type": "object",
        "properties": {"stance": {"type": "string", "enum": names}},
        "required": ["stance"],
        "additionalProperties": False,
    }
    form = {
        "type": "json_schema",
        "json_schema": {"name": "stance", "strict": True, "schema": schema},
    }
    parts: dict[str, dict[str, Any]] = {
        "no limit": {limit: max_tokens},
        "no temperature": {"temperature": 0},
        "no logprobs": {"logprobs": True, "top_logprobs": _ALTERNATIVES},
        "no schema": {"response_format": form},
    }
    kept = [part for concession, part in parts.items() if concession not in dialect]
    return {"messages": messages} | {key: value for part in kept for key, value in part.items()}
