"""What a graph holds beside its steps: cautions, what you need, and amounts."""

from collections.abc import Sequence
from typing import Any

from scriptgraph.graph.moments import clip_of
from scriptgraph.graph.schema import Note
from scriptgraph.records import Advice, Grounding, Library, Mention, by_video


def note_fields(advice: Sequence[Advice], videos: Sequence[Grounding], library: Library) -> dict[str, Any]:
    """The graph's `advice`, `needs` and `amounts`. Where the user's procedure lists what it needs, that list stands."""
    by_id = by_video(videos)
    notes: dict[str, list[Note]] = {"caution": [], "need": [], "amount": []}
    for one in advice:
        if video := by_id.get(one.video_id):
            clip = clip_of(video, Mention(0, one.quote.start, one.quote.end, 1, one.quote.text))
            notes[one.kind].append(Note(one.text, one.videos, clip, one.step))
    needs = [Note(need) for need in library.needs] or notes["need"]
    return {"advice": notes["caution"], "needs": needs, "amounts": notes["amount"]}
