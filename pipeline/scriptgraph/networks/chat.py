"""A language model behind OpenAI's chat protocol. Every answer fits a schema, and is paid for once."""

import json
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from platformdirs import user_data_path
from pydantic import BaseModel, Field, ValidationError

from scriptgraph.errors import PassingFault, ScriptgraphError
from scriptgraph.params import LlmParams
from scriptgraph.progress import log, progress
from scriptgraph.storage.cache import digest
from scriptgraph.storage.disk import to_json, write_text

KEY = "OPENAI_API_KEY"
_KEPT = "The answers so far are kept."
_LOOPBACK = r"(?i)https?://(([\w.-]+\.)?localhost\.?|127[\d.]*|0\.0\.0\.0|\[[0:]+1?\])(:|/|$)"
_CHARACTERS_PER_TOKEN = 4
_SMALLEST_CONTEXT = 128  # a lower count of a prompt's tokens is a placeholder
_SHARED_LINES = 2  # of two halves, since a step may be spread over them
_MIN_LINES_TO_HALVE = 8

# Servers share no error codes, so their words tell the faults apart.
_TOO_LONG = r"(?i)context[ _](length|size|window)|(prompt|input) is too long|too many tokens|maximum number of tokens"
_FILTERED = r"(?i)content[ _](filter|policy|management)|invalid_prompt"
_NO_CREDIT = "insufficient_quota"


class Answer(
    BaseModel, json_schema_extra={"additionalProperties": False}, json_schema_serialization_defaults_required=True
):
    """The base of every schema. Strict servers want all fields required and no others allowed.

    Other servers promise neither, so a field with a default may be missing, and an unknown field is ignored.
    """


A = TypeVar("A", bound=Answer)
Lines = Sequence[tuple[int, str]]


class TooLong(ScriptgraphError):
    """A question and its answer do not fit in the model's context."""


class Declined(ScriptgraphError):
    """The model, or a filter before it, will not answer this question."""


@dataclass(frozen=True)
class Question(Generic[A]):
    """One call to a model.

    Attributes:
        job: Our instructions. They show the answer's form, since some servers ignore the schema.
        data: The user's text, as plain values. Put what many questions share first, so that a server can cache it.
        schema: What the answer must fit.
        about: Names the question in messages, such as "video abc". It is not sent.
        in_parts: Gives the answer by shorter questions, if this one proves too long.
        min_calls: Over 1 if it is known to be too long, so that it goes in parts at once.
    """

    job: str
    data: object
    schema: type[A]
    about: str
    in_parts: Callable[[], A] | None = None
    min_calls: int = 1

    @cached_property
    def text(self) -> str:
        """As JSON, no line of the data can pose as another, or as one of a chat template's marks."""
        return to_json(self.data, indent=0).replace("<", "\\u003c").encode(errors="replace").decode()

    @property
    def tokens(self) -> int:
        """An estimate."""
        return len(self.job + self.text) // _CHARACTERS_PER_TOKEN

    def was_cut(self, tokens_read: int) -> bool:
        """Ollama cuts a long prompt to its context, or to half of that, and shows it only in the count of tokens."""
        has_too_few = tokens_read < len((self.job + self.text).split())
        return tokens_read >= _SMALLEST_CONTEXT and (has_too_few or tokens_read % 2048 == 0)

    def response_format(self, *without: str) -> dict[str, object]:
        """The schema as a request's option, less these keywords."""
        schema = json.loads(
            json.dumps(self.schema.model_json_schema(mode="serialization")),
            object_hook=lambda part: {key: part[key] for key in part if key not in ("default", *without)},
        )
        return {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            }
        }


class _Choice(BaseModel):
    message: dict[str, Any] = {}
    finish_reason: str | None = None


class _Completion(BaseModel):
    """The client checks nothing of what a server returns, so this does."""

    choices: list[_Choice] = Field(min_length=1)
    usage: dict[str, Any] | None = None


def _json_in(text: str) -> str:
    """The outermost object, without the thoughts, code fence or prose around it."""
    said = text.rpartition("</think>")[2]
    return said[said.find("{") : said.rfind("}") + 1]


def _stop_without_credit(response: Any) -> None:
    """The client would retry this 429 like any other, but it heeds a header that says not to."""
    if _NO_CREDIT.encode() in response.read():
        response.headers["x-should-retry"] = "false"


class Chat:
    """Asks the model that `params` names. Answers are paid for, so they are kept with the user's data, in no cache."""

    def __init__(self, params: LlmParams) -> None:
        self.params = params
        self._server = str(params.base_url).rstrip("/")
        self._answers = user_data_path("scriptgraph") / "answers"
        self.spent: list[tuple[int, int]] = []  # the tokens that each call read and wrote
        self._writing = threading.Lock()
        self._refused_forms = Counter[str]()  # for each option, how many of its forms this server has refused
        # The client wants a key, though a local server does not.
        self._key = os.environ.get(KEY, "").strip() or "no-key-given"
        if not re.fullmatch("[ -~]+", self._key):
            raise ScriptgraphError(f"{KEY} holds a character that no key has. Set it again.")

    @cached_property
    def _client(self) -> Any:
        try:
            import openai
        except ImportError:
            raise ScriptgraphError("llm.model needs the `llm` extra. In a clone, run: pip install '.[llm]'") from None
        # Text goes only where the user said: after no redirect, and to this machine through no proxy.
        http_client = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not re.match(_LOOPBACK, self._server),
            event_hooks={"response": [_stop_without_credit]},
        )
        # It retries a lost connection, a timeout, a 408, 409, 429 or 5xx, and heeds Retry-After up to two minutes.
        return openai.OpenAI(
            base_url=self._server,
            api_key=self._key,
            timeout=self.params.timeout,
            max_retries=self.params.retries,
            http_client=http_client,
        )

    def _quoted(self, text: str) -> str:
        """A server's own words, which may repeat the key."""
        return repr(text.replace(self._key, "…")[:300])

    def _post(self, request: dict[str, Any]) -> Any:
        client = self._client  # it says so if the extra is missing
        import openai

        try:
            return client.chat.completions.with_raw_response.create(model=self.params.model, **request)
        except openai.APIStatusError as error:
            return error.response
        except openai.APITimeoutError:
            fault = f"gave no answer in {self.params.timeout:g} seconds. Raise llm.timeout, or lower llm.parallel"
        except openai.APIConnectionError:
            fault = "cannot be reached. Start the server, or correct llm.base_url"
        raise PassingFault(f"{self._server} {fault}. {_KEPT}")

    def _options(self, question: Question[A]) -> dict[str, list[dict[str, Any]]]:
        """Each option's forms, from the best to none at all, under the words with which a server refuses one.

        Ollama ignores `max_completion_tokens`, so `max_tokens` comes first. vLLM refuses a cap beyond its context.
        """
        cap = self.params.max_tokens
        temperature = self.params.temperature
        return {
            "max_tokens|max_completion_tokens|output tokens|in the completion": [
                {"max_tokens": cap},
                {"max_completion_tokens": cap},
                {},
            ],
            "temperature": [{}] if temperature is None else [{"temperature": temperature}, {}],
            "schema|response_format|grammar|minimum|maxitems": [
                question.response_format(),
                question.response_format("minimum", "maximum", "maxItems", "pattern"),
                {},
            ],
        }

    def _complete(self, question: Question[A], prompt: str) -> _Completion:
        """One completion. An option that the server refuses is changed or left out from then on."""
        options = self._options(question)
        forms = self._refused_forms.copy()  # other threads change it
        request: dict[str, Any] = {
            "messages": [{"role": "system", "content": question.job}, {"role": "user", "content": prompt}]
        }
        for refusal, choices in options.items():
            request |= choices[forms[refusal]]
        response = self._post(request)
        status = response.status_code
        words = response.text
        with suppress(ValidationError):
            return _Completion.model_validate_json(words)

        told = f"Asked about {question.about}, {self._server} answered {status}: {self._quoted(words)}."
        if re.search(_FILTERED, words):
            raise Declined(told)
        for refusal, choices in options.items():
            if status in (400, 422) and choices[forms[refusal]] and re.search(refusal, words.lower()):
                self._refused_forms[refusal] = forms[refusal] + 1
                return self._complete(question, prompt)
        if status == 413 or (status < 500 and re.search(_TOO_LONG, words)):
            raise TooLong(f"{told} Give the server a longer context. {_KEPT}")
        if _NO_CREDIT in words:
            raise ScriptgraphError(f"{told} Add credit to the account. {_KEPT}")
        if status in (408, 409, 429) or status >= 500:
            raise PassingFault(f"{told} Run again later, or lower llm.parallel. {_KEPT}")
        remedy = f"Set {KEY}." if status in (401, 403) else "Check llm.model and llm.base_url (most end in /v1)."
        raise ScriptgraphError(f"{told} That is no chat completion. {remedy} {_KEPT}")

    def _ask_server(self, question: Question[A]) -> A:
        prompt = question.text
        asked = f"Asked about {question.about}, {self.params.model}"
        for _ in range(self.params.retries + 1):
            completion = self._complete(question, prompt)
            choice = completion.choices[0]
            part = choice.message.get
            text = str(part("content") or part("reasoning_content") or part("reasoning"))
            usage = Counter(completion.usage)  # some servers give none
            read = usage["prompt_tokens"] or 0
            written = usage["completion_tokens"] or len(text) // _CHARACTERS_PER_TOKEN
            self.spent.append((read or question.tokens, written))
            if part("refusal") or choice.finish_reason == "content_filter":
                raise Declined(f"{asked} refused: {self._quoted(str(choice))}.")
            # A model that is held to a schema may run on in whitespace, for which a shorter question is no cure.
            if (choice.finish_reason == "length" and not text[-10:].isspace()) or question.was_cut(read):
                raise TooLong(
                    f"{asked} had the question or its answer cut off. "
                    f"Give the server a longer context, or raise llm.max_tokens. {_KEPT}"
                )
            try:
                return question.schema.model_validate_json(_json_in(text))
            except ValidationError as error:
                # The same prompt would get the same answer.
                fault = error.errors()[0]
                prompt += f"\nAn answer was rejected at {fault['loc']}: {fault['msg']}. Try again."
        raise ScriptgraphError(
            f"{asked} answered {self._quoted(text)}, which does not fit the schema. Use a larger model. {_KEPT}"
        )

    def question_on_lines(
        self, job: str, heading: dict[str, Any], lines: Lines, schema_of: Callable[[int, int], Any], about: str
    ) -> Question[Any]:
        """A question on a transcript, which is asked in halves if it is too long.

        Args:
            job: Our instructions.
            heading: The data that comes before the transcript.
            lines: The transcript's, with their numbers.
            schema_of: Takes the numbers of a first and a last line, and admits only those in between.
            about: Names the question in messages.
        """
        schema = schema_of(lines[0][0], lines[-1][0])
        question = Question(job, heading | {"transcript": dict(lines)}, schema, about)
        if len(lines) < _MIN_LINES_TO_HALVE:
            return question

        def in_halves() -> Any:
            middle = len(lines) // 2
            halves = lines[:middle], lines[middle - _SHARED_LINES :]
            questions = (self.question_on_lines(job, heading, half, schema_of, about) for half in halves)
            first, second = (self.ask(question).model_dump() for question in questions)
            # Lists are joined, and a flag holds if either half raises it.
            return schema(
                **{
                    name: own + second[name] if isinstance(own, list) else own or second[name]
                    for name, own in first.items()
                }
            )

        words = sum(len(text.split()) for _, text in lines)
        return replace(question, in_parts=in_halves, min_calls=1 + words // self.params.window_words)

    def _file(self, question: Question[A]) -> Path:
        key = digest(self.params.model, self.params.temperature, question.job, question.text)
        return self._answers / f"{digest(self._server)}-{key}.json"

    def has_answered(self) -> bool:
        """Whether this user has asked this server before, and so has chosen it."""
        return any(self._answers.glob(f"{digest(self._server)}-*"))

    def ask(self, question: Question[A]) -> A:
        """The stored answer, or else the model's.

        Raises:
            Declined: If the model or a filter refuses.
            PassingFault: If the server is slow, busy or down.
            ScriptgraphError: If no answer fits the schema, or the settings are wrong.
        """
        file = self._file(question)
        with suppress(OSError, ValidationError):
            return question.schema.model_validate_json(file.read_bytes())
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            if question.min_calls > 1:
                raise TooLong
            answer = self._ask_server(question)
        except TooLong:
            if not question.in_parts:
                raise
            answer = question.in_parts()
        with self._writing:  # equal parts of two questions share a file
            file.touch(0o600)
            write_text(file, answer.model_dump_json())
        return answer

    def ask_all(self, questions: Sequence[Question[A]]) -> list[A | None]:
        """Says what they will cost, and asks side by side. One that is declined gets a warning, and None.

        Equal questions are asked once. After any other fault, the calls under way are finished and no other starts.
        """
        files = list(map(self._file, questions))
        distinct = dict(zip(files, questions))
        new = [question for file, question in distinct.items() if not file.exists()]
        calls = sum(question.min_calls for question in new)
        if calls > 1:
            log.info("About to make %d calls, of about %d tokens in all", calls, sum(one.tokens for one in new))
        failed = threading.Event()

        def ask(question: Question[A]) -> A | None:
            try:
                return None if failed.is_set() else self.ask(question)
            except Declined as error:
                log.warning("%s This one is done without the model.", error)
                return None
            except Exception:
                failed.set()
                raise

        with ThreadPoolExecutor(self.params.parallel) as threads:
            answers = dict(zip(distinct, progress(threads.map(ask, distinct.values()), "asking", len(distinct))))
        return [answers[file] for file in files]

    def report(self) -> None:
        """Logs what was spent. Tokens are the server's own count, or an estimate where it gives none."""
        if self.spent:
            log.info("Made %d calls, with %d tokens in and %d out", len(self.spent), *map(sum, zip(*self.spent)))
