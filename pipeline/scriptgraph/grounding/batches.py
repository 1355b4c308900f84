"""Grounding any number of videos in bounded memory: a task learns from one batch, which is applied to the rest."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace

from scriptgraph.files.digests import digest
from scriptgraph.grounding.aligner.model import Knowledge
from scriptgraph.grounding.narration import Aligned, ground_more, ground_task, listen
from scriptgraph.params import NarrationParams
from scriptgraph.progress import progress
from scriptgraph.reader.narration import Reading
from scriptgraph.reader.passages import make_passages
from scriptgraph.reader.reading import Reader
from scriptgraph.reader.shortlist import Steps
from scriptgraph.records import Grounding, Video
from scriptgraph.text.vectors.encoder import Encoder

MAX_PASSAGES, MAX_CELLS = 200_000, 5_000_000  # of one video; cells are its passages times the task's steps
TOO_LONG = f"over the limit of {MAX_PASSAGES:,} passages, or of {MAX_CELLS:,} passages times steps: split the video"
_BATCH = 400  # videos. More teach nothing new.
_BATCH_CELLS = 20_000_000  # about 0.8 GB while a task learns
_VECTOR_CELLS = 80  # a passage's vectors take as much memory as so many steps
_LISTENED_AT_ONCE = 5_000_000  # cells


def _ground_taught(
    taught: Aligned, videos: Sequence[Reading], params: NarrationParams, held_out: Collection[str]
) -> Aligned:
    found: list[Grounding] = []
    for video in videos:
        knowledge = taught.knowledge if video.video_id in held_out else taught.from_training
        assert knowledge
        found.append(ground_more(knowledge, video, params))
    return Aligned(tuple(found))


class Batches:
    """One task's videos, embedded and read a few at a time and handed to the executor in batches.

    The videos come in the order of a hash of their ids, so the first batch is a fair sample of them.
    """

    def __init__(
        self,
        steps: Steps,
        params: NarrationParams,
        pinned: Collection[str] = (),
        held_out: Collection[str] = (),
        known: Knowledge | None = None,
    ) -> None:
        self._steps, self._params, self._pinned, self._held_out = steps, params, pinned, held_out
        self._dropped: dict[str, str] = {}
        self._running: list[Future[Aligned]] = []
        self._teaching: Future[Aligned] = Future()
        self._teaching.set_result(Aligned((), known, known))

    def _few_at_a_time(self, videos: Sequence[Video]) -> Iterator[list[Video]]:
        few: list[Video] = []
        total = 0
        for video in progress(sorted(videos, key=lambda video: digest(video.video_id)), "videos"):
            passages = len(make_passages(video.cues, self._params))
            if passages > MAX_PASSAGES or passages * len(self._steps.vectors) > MAX_CELLS:
                self._dropped[video.video_id] = TOO_LONG
                continue
            few.append(video)
            total += passages * (len(self._steps.vectors) + _VECTOR_CELLS)
            if total >= _LISTENED_AT_ONCE:
                yield few
                few, total = [], 0
        yield few

    def _usable(self, videos: Sequence[Video], encoder: Encoder, reader: Reader) -> Iterator[Reading]:
        for few in self._few_at_a_time(videos):
            usable, dropped = listen(few, self._steps, encoder, reader, self._params, self._pinned)
            self._dropped |= {video.video_id: video.dropped for video in dropped}
            yield from usable

    def _submit(self, batch: list[Reading], executor: Executor) -> None:
        ids = {video.video_id for video in batch}
        taught, held_out = replace(self._teaching.result(), videos=()), ids.intersection(self._held_out)
        if taught.knowledge and (taught.from_training or held_out == ids):
            self._running.append(executor.submit(_ground_taught, taught, batch, self._params, held_out))
        else:
            self._teaching = executor.submit(ground_task, self._steps, batch, self._params, held_out)
            self._running.append(self._teaching)

    def start(self, videos: Sequence[Video], encoder: Encoder, reader: Reader, executor: Executor) -> None:
        batch: list[Reading] = []
        cells = 0
        for video in self._usable(videos, encoder, reader):
            batch.append(video)
            cells += len(video.speech.passages) * (len(self._steps.vectors) + _VECTOR_CELLS)
            if len(batch) == _BATCH or cells >= _BATCH_CELLS:
                self._submit(batch, executor)
                batch, cells = [], 0
        if batch:
            self._submit(batch, executor)

    def done(self) -> bool:
        return all(future.done() for future in self._running)

    def result(self) -> tuple[dict[str, Grounding], Knowledge | None]:
        """Each video's record, by its id, and what the task has learned."""
        task = self._steps.library.task
        found = {video_id: Grounding(task, video_id, (), dropped=why) for video_id, why in self._dropped.items()}
        found |= {video.video_id: video for future in self._running for video in future.result().videos}
        return found, self._teaching.result().knowledge
