"""Who reads under these settings: the trained reader, or a language model."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass

from scriptgraph.compute import open_executor
from scriptgraph.networks.chat import Chat
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import Params
from scriptgraph.reader.interface import Reader
from scriptgraph.reader.language_model import ChatReader
from scriptgraph.reader.trained import TrainedReader
from scriptgraph.storage.cache import Cache


@dataclass(frozen=True, slots=True)
class Listener:
    """The networks that hear narration, ready to run."""

    encoder: Encoder
    reader: TrainedReader
    executor: Executor
    params: Params
    chat: Chat | None = None

    @property
    def chat_reads(self) -> bool:
        """Whether the language model reads in place of the trained reader."""
        return self.chat is not None and self.params.llm.reads

    @property
    def chosen_reader(self) -> Reader:
        """The language model, where the settings have it read, and else the trained reader."""
        return ChatReader(self.chat, self.reader) if self.chat and self.chat_reads else self.reader


def reader_of_remarks(params: Params) -> Reader:
    """As `Listener.chosen_reader`, for a conversation, which needs no executor and has no end."""
    trained = TrainedReader()
    return ChatReader(Chat(params.llm), trained) if params.llm.model and params.llm.reads else trained


@contextmanager
def open_listener(params: Params, cache: Cache | None = None) -> Iterator[Listener]:
    chat = Chat(params.llm) if params.llm.model else None
    with open_executor(params.cluster.scheduler) as executor:
        encoder = Encoder(params.encoder, cache, executor)
        reader = TrainedReader(params.encoder.int8, cache, executor)
        try:
            yield Listener(encoder, reader, executor, params, chat)
        finally:
            if chat:
                chat.report()
