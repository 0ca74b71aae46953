"""Chat completions from any OpenAI-compatible server, with retries and an optional cache."""

import hashlib
import json
import math
import re
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import httpx2
import openai
from pydantic import BaseModel, ValidationError

from landshift.errors import EmptyReplyError, EndpointError, SettingError
from landshift.llm.access import base_url, is_local, key_for
from landshift.llm.text import printable

_TRIES = 3
_LONGEST_QUOTE = 300
# The openai package adds an organisation, a project and any custom headers from the environment. They are OpenAI's.
_SENT_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}


class Reply(BaseModel):
    content: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    """As the server sent them."""

    @property
    def words(self) -> str:
        """Without the thoughts that local reasoning models put first."""
        return re.sub(r"(?s)<think>.*?(?:</think>|$)", "", self.content or "").strip()


class _Choice(BaseModel):
    message: Reply = Reply()


class _Completion(BaseModel):
    choices: list[_Choice] | None


class Endpoint:
    """One model on one server. Many threads may use it at once."""

    def __init__(
        self, url: str, model: str, *, key_env: str | None = None, timeout_s: float = 120, cache: Path | None = None
    ) -> None:
        """`key_env` names the environment variable that holds the key. `cache` is a folder for replies."""
        if not 0 < timeout_s < math.inf:
            raise SettingError(f"--timeout is {timeout_s:g}. Give seconds, above 0.")
        self.url, self.model = base_url(url), model
        self._key, self._timeout_s, self._cache = key_for(self.url, key_env), timeout_s, cache
        transport = httpx2.Client(
            # Neither a redirect nor a proxy may carry a request to a machine that the user did not name.
            follow_redirects=False,
            trust_env=not is_local(self.url),
            event_hooks={"request": [self._sign]},
        )
        self._client = openai.OpenAI(
            base_url=self.url, api_key="unused", timeout=timeout_s, max_retries=_TRIES - 1, http_client=transport
        )

    def complete(self, messages: Sequence[Mapping[str, Any]], options: Mapping[str, Any]) -> Reply:
        """`options` are the request's other fields, such as `temperature` or `tools`.

        Raises:
            EmptyReplyError: if every try gave neither text nor a tool call.
            EndpointError: for any other failure.
        """
        body = {"model": self.model, "messages": list(messages), **options}
        name = hashlib.sha256(json.dumps([self.url, body], sort_keys=True).encode()).hexdigest()
        file = self._cache / f"{name}.json" if self._cache else None
        if file and (kept := _kept(file)):
            return kept
        for _ in range(_TRIES):
            reply = self._ask(body)
            if (reply.content or "").strip() or reply.tool_calls:
                if file:
                    _keep(file, reply)
                return reply
        raise EmptyReplyError(f"{self.model} at {self.url} gave {_TRIES} empty replies. Try another model with --llm.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _sign(self, request: httpx2.Request) -> None:
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _ask(self, body: dict[str, Any]) -> Reply:
        try:
            text = self._client.post("/chat/completions", cast_to=httpx2.Response, body=body).text
        except openai.APITimeoutError:
            raise EndpointError(
                f"{self.url} did not answer within {self._timeout_s:g} s, in {_TRIES} tries. Raise --timeout."
            ) from None
        except openai.APIConnectionError as error:
            raise EndpointError(
                f"{self.url} cannot be reached ({self._quoted(str(error.__cause__))}). "
                "Start the server, or check --endpoint."
            ) from None
        except openai.APIStatusError as error:
            # Reasoning models refuse both, and do without.
            if error.status_code == 400 and error.param in {"temperature", "max_tokens"} & set(body):
                return self._ask({key: value for key, value in body.items() if key != error.param})
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            raise EndpointError(
                f"{self.url} answered {error.status_code} ({self._quoted(str(said or ''))}). {self._way_out(error)}"
            ) from None
        try:
            choices = _Completion.model_validate_json(self._redacted(text)).choices
        except ValidationError:
            raise EndpointError(
                f"{self.url} answered with something other than a chat completion ({self._quoted(text)}). "
                "Check that --endpoint is the base URL of an OpenAI-compatible server."
            ) from None
        return choices[0].message if choices else Reply()

    def _way_out(self, error: openai.APIStatusError) -> str:
        status = error.status_code
        if status in (401, 403):
            return "Check the key." if self._key else "No key was sent: name the variable that holds it with --key-env."
        if status == 429:
            return "The account has no quota left." if error.code == "insufficient_quota" else "Wait, then try again."
        if status < 400:
            return "Redirects are not followed: give the final address to --endpoint."
        if status == 404:
            return "Check the model's name in --llm, and that --endpoint is the base URL, which usually ends in /v1."
        return "See the server's log." if status >= 500 else f"Check that {self.model} takes this kind of request."

    def _redacted(self, text: str) -> str:
        """A server may repeat the key. A short one is a placeholder, such as "ollama", and may be a word."""
        return text.replace(self._key, "[key]") if self._key and len(self._key) >= 8 else text

    def _quoted(self, text: str) -> str:
        return printable(self._redacted(text))[:_LONGEST_QUOTE] or "no message"


def _kept(file: Path) -> Reply | None:
    try:
        return Reply.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None


def _keep(file: Path, reply: Reply) -> None:
    draft = file.with_suffix(f".{uuid.uuid4().hex}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(reply.model_dump_json(), encoding="utf-8")
        draft.replace(file)
    except OSError as error:
        raise EndpointError(
            f"Replies cannot be kept in {file.parent}: {error.strerror}. Choose another place."
        ) from error
