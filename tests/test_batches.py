"""Grounding many videos, a batch at a time."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from test_alignment import STEPS, VIDEOS, said, video

from scriptgraph.grounding import narration
from scriptgraph.grounding.narration import OFF_TOPIC, ground_task
from scriptgraph.reader.listener import Listener
from scriptgraph.records import Cue, Video

CHATTER = [
    video(f"chat{take}", [f"the goalkeeper saved penalty {take}", "what a football match"]) for take in range(30)
]


@pytest.fixture
def ground(read, encoder, reader, params, monkeypatch):
    steps, _ = read(list(STEPS), [])

    def ground(videos, size, **options):
        monkeypatch.setattr(narration, "_BATCH", size)
        monkeypatch.setattr(narration, "_HEARD_CELLS", 50)
        with ThreadPoolExecutor(1) as executor:
            listener = Listener(encoder, reader, executor, params)
            found = narration.align_videos(videos, steps.library, listener, **options)
        return {one.video_id: one for one in found.videos}, found.model

    return ground


@pytest.mark.slow
def test_one_batch_is_the_videos_aligned_together(ground, read, params):
    together = ground_task(*read(list(STEPS), VIDEOS), params.narration).videos
    assert ground(VIDEOS, 400)[0] == {one.video_id: one for one in together}


def test_a_task_learns_from_one_full_batch_of_usable_videos_and_grounds_them_all(ground):
    found, model = ground(CHATTER + VIDEOS, 10)
    assert model.statistics.videos == 10
    assert {found[one.video_id].dropped for one in CHATTER} == {OFF_TOPIC}
    right = [[list(STEPS)[step] for step in found[str(number)].path] == said(number) for number in range(24)]
    assert sum(right) >= 20


def test_a_video_over_the_limit_is_named_and_not_embedded(ground, embedded):
    long = Video("long", (Cue(0, 1e6, "word " * (10 * narration.MAX_PASSAGES + 10)),))
    assert ground([long], 400)[0]["long"].dropped == narration.TOO_LONG
    assert sorted(embedded) == sorted(STEPS)
