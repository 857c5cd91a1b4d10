"""One server, through OpenAI's client, which retries passing errors as the server asks."""

import json
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from skstance._llm.address import is_this_machine, read_key
from skstance._llm.dialect import Dialect, concede, write_request
from skstance._llm.meter import COUNTS, Meter
from skstance._llm.prompt import Message
from skstance._llm.replies import NoAnswerError

try:
    import httpx2
    import openai
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "LLMClassifier needs OpenAI's client: install skstance[llm]."
    ) from error

_SECONDS_TO_CONNECT = 10
# The statuses with which servers turn down an option, or a post. OpenAI's is 403 for logprobs.
_COMPLAINTS = 400, 403, 413, 422
# Shorter ones are the placeholders of local servers, and may be found in a valid reply.
_SHORTEST_SECRET = 8

_dialects: dict[tuple[str, str], Dialect] = {}


@dataclass(frozen=True)
class Settings:
    model: str
    base_url: str
    api_key_variable: str
    max_tokens: int
    options: Mapping[str, Any]
    max_requests: int | None
    max_retries: int
    timeout: float


class _Connection(openai.DefaultHttpxClient):
    """Each attempt passes through here, also those that the client repeats by itself."""

    def __init__(self, settings: Settings, meter: Meter) -> None:
        # Neither a redirect nor a proxy may take posts meant for this machine elsewhere.
        super().__init__(follow_redirects=False, trust_env=not is_this_machine(settings.base_url))
        self.settings, self.meter = settings, meter
        self.was_reached, self.is_stopped = False, threading.Event()

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self.is_stopped.is_set():
            raise InterruptedError
        self.meter.charge(self.settings.max_requests)
        try:
            response = super().send(request, **options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            self.meter.add(requests=-1)
            if self.was_reached:
                raise
            raise openai.OpenAIError(f"{error}. Is it running?") from None
        self.was_reached = True
        # An error costs nothing, whereas a request that timed out may be billed.
        self.meter.add(requests=-response.is_error)
        return response


class Server:
    def __init__(self, settings: Settings, meter: Meter) -> None:
        self.settings, self.meter = settings, meter
        self._key, self._variable = read_key(settings.base_url, settings.api_key_variable)
        self._connection = _Connection(settings, meter)
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            # The client wants one even where the server does not.
            api_key=self._key or "none",
            timeout=httpx2.Timeout(settings.timeout, connect=_SECONDS_TO_CONNECT),
            max_retries=settings.max_retries,
            http_client=self._connection,
        )

    def stop(self) -> None:
        """Let requests in flight end, and send no other."""
        self._connection.is_stopped.set()

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: list[Message], names: list[str]) -> Any:
        """Return the parsed reply."""
        settings = self.settings
        place = settings.base_url, settings.model
        dialect = _dialects.get(place, Dialect())
        while True:
            request = write_request(dialect, messages, names, settings.max_tokens)
            request |= {"model": settings.model, **settings.options}
            status, text = self._post({key: one for key, one in request.items() if one is not None})
            if status == 200:
                # Only now, so that a complaint about one post changes nothing for the others.
                _dialects[place] = dialect | _dialects.get(place, Dialect())
                return self._read(text)
            if status not in _COMPLAINTS or (simpler := concede(dialect, text)) is None:
                raise self._explain(status, text)
            dialect = simpler

    def _post(self, request: dict[str, Any]) -> tuple[int, str]:
        """Return the status, or 0, and the text. The client's errors would carry the key along."""
        try:
            response = self._client.post("/chat/completions", body=request, cast_to=httpx2.Response)
            status, text = 200, response.text
        except openai.APIStatusError as error:
            status, text = error.status_code, error.response.text
        except openai.OpenAIError as error:
            status, text = 0, str(error)
        is_hidden = len(self._key) >= _SHORTEST_SECRET or (len(self._key) > 3 and status != 200)
        return status, text.replace(self._key, "***") if is_hidden else text

    def _read(self, text: str) -> Any:
        try:
            reply = json.loads(text)
        except ValueError, RecursionError:
            return text
        with suppress(LookupError, TypeError, ValueError):
            self.meter.add(**{name: int(reply["usage"][name]) for name in COUNTS[1:]})
        return reply

    def _explain(self, status: int, text: str) -> Exception:
        settings, said = self.settings, f"{status}: {' '.join(text.split()):.400}"
        server = f"The server at {settings.base_url}"
        # Once it has answered, a complaint is of the post. Before, it is likelier of the settings.
        is_new = (settings.base_url, settings.model) not in _dialects
        is_of_key = status == 403 or (status in _COMPLAINTS and re.search("(?i)api.?key", text))
        if status == 401 or (is_new and is_of_key):
            # Its own words may quote part of the key.
            problem = "does not accept the key in" if self._key else "needs a key. Put it in"
            return PermissionError(
                f"{server} {problem} the environment variable {self._variable}. "
                "api_key_variable= names another."
            )
        is_of_model = re.search(rf"(?<![\w-]){re.escape(settings.model)}(?![\w-])", text)
        if status in _COMPLAINTS and not (is_new and is_of_model):
            return NoAnswerError(f"the server answered {said}")
        if status == 0 or status in (408, 409, 429) or status >= 500:
            return ConnectionError(
                f"{server} failed with {said.removeprefix('0: ')} The answers so far are kept, so "
                "try again. Fewer max_concurrent, or more max_retries or timeout, may help."
            )
        return ValueError(
            f"{server} answered {said} Check model={settings.model!r}, and base_url, which mostly "
            "ends in /v1. Redirects are not followed."
        )
