"""Where posts go, and which key goes with them."""

import os
from contextlib import suppress
from ipaddress import ip_address
from urllib import parse

_OWN_VARIABLE = "SKSTANCE_API_KEY"


def check_url(base_url: str) -> None:
    parts = parse.urlsplit(base_url)
    # The URL is not repeated, as it may hold a secret.
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("base_url must be a server's address, as in 'http://localhost:11434/v1'.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(
            "base_url is stored with the model, so it may have no password and no query. Put the "
            f"key in the environment variable {_OWN_VARIABLE}."
        )


def is_this_machine(base_url: str) -> bool:
    host = parse.urlsplit(base_url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def read_key(base_url: str, variable: str) -> tuple[str, str]:
    """Return the key, or "", and its variable's name. OpenAI's key goes to no one else unasked."""
    if variable == "auto":
        is_openai = parse.urlsplit(base_url)[:2] == ("https", "api.openai.com")
        variable = "OPENAI_API_KEY" if is_openai else _OWN_VARIABLE
    elif variable not in os.environ:
        raise ValueError("api_key_variable must name an environment variable that is set.")
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError(f"The key in {variable} has a character that cannot be sent.")
    return key, variable
