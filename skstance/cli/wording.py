"""The library's errors in the words of the command line."""

import re

_OPTION_OF = {
    **dict.fromkeys(["default_topic", "topics"], "topic"),
    **{
        name: name.replace("_", "-")
        for name in ["text_column", "topic_column", "label_column", "max_requests", "base_url"]
    },
    **{name: name for name in ("encoding", "sheet", "member", "settle")},
}
_ARGUMENT = re.compile(rf"\b({'|'.join(_OPTION_OF)})=")


def explain(error: Exception) -> str:
    message = str(error).replace("quoted=True", "--quoted").replace("quoted=False", "--no-quoted")
    message = _ARGUMENT.sub(lambda found: f"--{_OPTION_OF[found[1]]}=", message)
    is_foreseen = isinstance(error, ValueError | OSError | ImportError)
    return message if is_foreseen else f"{type(error).__name__}: {message}"
