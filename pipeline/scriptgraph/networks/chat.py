"""A language model behind OpenAI's chat protocol. Every answer fits a schema, and is paid for once."""

import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scriptgraph.errors import PassingFault, ScriptgraphError
from scriptgraph.params import LlmParams
from scriptgraph.progress import log, progress
from scriptgraph.storage.cache import Cache, digest
from scriptgraph.storage.hub import machine_cache

T = TypeVar("T")
R = TypeVar("R")
KEY = "OPENAI_API_KEY"
_KEPT = "The answers so far are kept."


class Answer(BaseModel):
    """A strict schema must forbid other fields."""

    model_config = ConfigDict(extra="forbid", strict=True)


A = TypeVar("A", bound=Answer)


class TooLong(ScriptgraphError):
    """A question and its answer do not fit in the model's context."""


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    """The client checks nothing of what a server returns, so this does."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Chat:
    def __init__(self, params: LlmParams, cache: Cache | None = None) -> None:
        self.params = params
        self.counts = Counter[str]()
        self._counting = threading.Lock()
        self._cache = cache or Cache(machine_cache() / "answers")
        self._key = os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ScriptgraphError(f"{KEY} holds a character that no key has. Set it again.")

    @cached_property
    def _client(self) -> Any:
        try:
            import openai
        except ImportError:
            raise ScriptgraphError("llm.model needs the `llm` extra. In a clone, run: pip install '.[llm]'") from None
        # It retries a lost connection, a timeout, a 408, 409, 429 or 5xx, and heeds Retry-After up to two minutes.
        return openai.OpenAI(
            base_url=self.params.base_url,
            api_key=self._key or "none",  # the client wants one, though a local server does not
            timeout=self.params.timeout,
            max_retries=self.params.retries,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # text goes only where the user said
        )

    def _count(self, **more: int) -> None:
        with self._counting:
            self.counts.update(more)

    def _quoted(self, text: object) -> str:
        """A server's own words, which may repeat the key."""
        return repr((str(text).replace(self._key, "…") if self._key else str(text))[:300])

    def _post(self, request: dict[str, Any]) -> bytes:
        client = self._client
        server = self.params.base_url
        import openai

        try:
            return bytes(client.chat.completions.with_raw_response.create(**request).content)
        except openai.APITimeoutError:
            slow = f"{server} gave no answer in {self.params.timeout:g} seconds."
            raise PassingFault(f"{slow} Raise llm.timeout, or lower llm.parallel. {_KEPT}") from None
        except openai.APIConnectionError:
            raise PassingFault(f"No server answers at {server}. Start it, or correct llm.base_url. {_KEPT}") from None
        except openai.APIStatusError as error:
            status = error.status_code
            words = error.response.text
        told = f"{server} answered {status}: {self._quoted(words)}."
        # Servers share no code for this, but llama.cpp, vLLM and OpenAI all name the context.
        if status == 413 or (status in (400, 500) and "context" in words.casefold()):
            raise TooLong(f"{told} Give the server a longer context. {_KEPT}")
        if status in (408, 409, 429) or status >= 500:
            raise PassingFault(f"{told} Run again later, or lower llm.parallel. {_KEPT}")
        remedy = f"Set {KEY}." if status in (401, 403) else "Check llm.base_url, llm.model and llm.temperature."
        raise ScriptgraphError(f"{told} {remedy} {_KEPT}")

    def _ask_server(self, request: dict[str, Any], schema: type[A], about: str) -> A:
        for _ in range(self.params.retries + 1):
            try:
                completion = _Completion.model_validate_json(body := self._post(request))
            except ValidationError:
                fault = f"sent {self._quoted(body.decode(errors='replace'))}, which is no chat completion"
                continue
            choice = completion.choices[0]
            usage = completion.usage or _Usage()
            self._count(calls=1, read=usage.prompt_tokens, written=usage.completion_tokens)
            if choice.finish_reason == "length":
                raise TooLong(f"The answer about {about} was cut off. Give the server a longer context. {_KEPT}")
            if choice.message.refusal or choice.finish_reason == "content_filter":
                fault = f"refused: {self._quoted(choice.message.refusal or choice.finish_reason)}"
                continue
            with suppress(ValidationError):
                return schema.model_validate_json(choice.message.content or "")
            fault = f"answered {self._quoted(choice.message.content)}, which does not fit the schema"
        remedy = "Use a model and a server that keep to a JSON schema, or leave that video out."
        raise ScriptgraphError(f"Asked about {about}, {self.params.model} {fault}. {remedy} {_KEPT}")

    def ask(self, job: str, data: object, schema: type[A], about: str, in_parts: Callable[[], A] | None = None) -> A:
        """The `job` is ours, and the `data` is the user's. `in_parts` gives the answer if they prove too long."""
        # As JSON, no line of the data can pose as another, or as one of a chat template's marks.
        given = json.dumps(data, ensure_ascii=False, indent=0).replace("<", "\\u003c")
        shape = {"name": "answer", "strict": True, "schema": schema.model_json_schema()}
        request = {
            "model": self.params.model,
            "messages": [{"role": "system", "content": job}, {"role": "user", "content": given}],
            "response_format": {"type": "json_schema", "json_schema": shape},
        } | ({} if self.params.temperature is None else {"temperature": self.params.temperature})
        key = digest(request)
        if stored := self._cache.get([key]).get(key):
            self._count(cached=1)
            return schema.model_validate_json(stored)
        try:
            answer = self._ask_server(request, schema, about)
        except TooLong:
            if not in_parts:
                raise
            answer = in_parts()
        self._cache.put({key: answer.model_dump_json().encode()})
        return answer

    def side_by_side(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Equal items are worked on once. After a fault, the calls under way are finished and no other starts."""
        threads = ThreadPoolExecutor(self.params.parallel)
        failed = threading.Event()

        def unless_failed(item: T) -> Any:
            try:
                return None if failed.is_set() else work(item)
            except ScriptgraphError:
                failed.set()
                raise

        try:
            running = {item: threads.submit(unless_failed, item) for item in dict.fromkeys(items)}
            for done in progress(as_completed(running.values()), "asking", len(running)):
                done.result()
        finally:
            threads.shutdown(cancel_futures=True)
        return [running[item].result() for item in items]

    def report(self) -> None:
        if self.counts:
            told = "%s: %d calls, %d tokens in and %d out; %d answers from the cache"
            log.info(told, self.params.model, *(self.counts[name] for name in ("calls", "read", "written", "cached")))
