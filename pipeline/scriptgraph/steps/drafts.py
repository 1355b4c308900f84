"""One video's draft: its steps, cautions and needs in its own order, each with the words that bear it out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, compress, pairwise
from operator import attrgetter

from more_itertools import flatten, unique_everseen

from scriptgraph.networks.writer import WINDOW_WORDS, WORDS_AFTER, Kind, prompt, write
from scriptgraph.progress import log, progress
from scriptgraph.reader.listener import Listener
from scriptgraph.reader.pairs import SAYS
from scriptgraph.reader.passages import cut_evenly, make_passages
from scriptgraph.records import Cue, Video
from scriptgraph.steps.model_drafts import Written, ask_for_drafts
from scriptgraph.storage.cache import Cache
from scriptgraph.text.amounts import in_digits, numbers
from scriptgraph.text.clauses import whole_clauses
from scriptgraph.text.titles import names_no_step
from scriptgraph.text.words import WORDS, english_share, one_line, stem, stem_list, stems, words

MAX_WORDS = 40_000  # of one video: over four hours of speech
MIN_STEPS = 2
_MAX_WORDS_A_STEP = 400  # a video with fewer steps than that is talk, in which something was done in passing
_MIN_ENGLISH_SHARE = 0.6
_MIN_CHANCE = 0.1  # that the reader gives a quote of saying its step
_COST_OF_A_WORD = 0.1  # in a quote, against 1 for each word of the step that it has
_MARGIN_WORDS = 4  # on either side of a quote, where no full stops show its sentence
_MAX_QUOTE_WORDS = 100  # however many lines a language model cites
_BETWEEN_ACTIONS = re.compile(r",? and (?=(?!all|both|half|then)[a-z]{3,} (?:the|an?|your) )")
_LINKING = set(map(stem, WORDS["linking"]))


@dataclass(frozen=True, slots=True)
class Item:
    kind: Kind
    text: str
    video_id: str
    quote: Cue


def _timed_words(video: Video, listener: Listener) -> list[Cue]:
    passages = make_passages(video.cues, listener.params.narration)
    spoken = [word for passage in passages for word in cut_evenly(passage, len(passage.text.split()))]
    if len(spoken) > MAX_WORDS:
        log.warning("%s: only its first %d words are drafted. Split the video.", video.video_id, MAX_WORDS)
    return spoken[:MAX_WORDS]


def _chapter_at(video: Video, cue: Cue) -> str:
    middle = (cue.start + cue.end) / 2
    return next((chapter.text for chapter in reversed(video.chapters) if chapter.start <= middle), "")


def _by_the_writer(task: str, video: Video, spoken: Sequence[Cue], cache: Cache) -> Iterator[Written]:
    """A chapter's title tells the writer what is being worked on, as the task's name does."""
    texts = [word.text for word in spoken]
    if english_share(" ".join(texts)) < _MIN_ENGLISH_SHARE:
        return
    starts = range(0, len(spoken), WINDOW_WORDS)
    titles = (filter(None, (task or video.title, _chapter_at(video, spoken[start]))) for start in starts)
    prompts = [prompt(", ".join(title), texts, start) for title, start in zip(titles, starts)]
    for start, items in zip(starts, write(prompts, cache)):
        for kind, text in items:
            yield Written(kind, text, max(start - _MARGIN_WORDS, 0), start + WINDOW_WORDS + WORDS_AFTER)


def _quote(written: Written, spoken: Sequence[Cue]) -> Cue | None:
    """The stretch that has the most of its words in the least room."""
    wanted = stems(written.text)
    region = enumerate(spoken[written.start : written.stop][:_MAX_QUOTE_WORDS], written.start)
    matches = {at: shared for at, word in region if (shared := wanted & stems(word.text))}
    if not matches:
        return None

    def merit(span: tuple[int, int]) -> float:
        first, last = span
        covered = set().union(*(matches[at] for at in matches if first <= at <= last))
        return len(covered) - _COST_OF_A_WORD * (last - first)

    first, last = max(combinations_with_replacement(matches, 2), key=merit)
    texts = [word.text for word in spoken]
    has_stops = any(text.endswith(".") for text in texts[written.start : written.stop])
    quoted = spoken[whole_clauses(texts, first, last + 1, 0 if has_stops else _MARGIN_WORDS)]
    return Cue(quoted[0].start, quoted[-1].end, " ".join(word.text for word in quoted))


def _apart(written: Written, spoken: Sequence[Cue]) -> list[Written]:
    """A writer may join two actions that are said in different sentences."""
    actions = [replace(written, text=text) for text in _BETWEEN_ACTIONS.split(written.text)]
    quotes = [_quote(action, spoken) for action in actions]
    are_apart = all(one and later and one.end <= later.start for one, later in pairwise(quotes))
    return actions if written.kind == "step" and are_apart else [written]


def _borne_out(written: Sequence[Written], task: str, video: Video, spoken: Sequence[Cue]) -> Iterator[Item]:
    """A number or a "don't" must be in the quote. A thing must be in the video, since it may stand for an "it"."""
    known = stems(f"{task} {video.title} {video.speech}") | _LINKING
    for one in flatten(_apart(whole, spoken) for whole in written):
        text = one_line(one.text).rstrip(".")
        quote = _quote(one, spoken)
        # Without the verb, which a narrator often leaves out: "and the lid on".
        things = filter(str.isalpha, stem_list(in_digits(text))[one.kind != "need" :])
        if not (quote and known.issuperset(things) and numbers(text) <= numbers(quote.text)):
            continue
        if WORDS["promotion"].intersection(words(quote.text)).difference(words(task)):
            continue
        forbids = re.match(r"(?:do not|don't|never|avoid)\b", text, re.IGNORECASE)
        if forbids and WORDS["warning"].isdisjoint(words(quote.text)):
            continue
        yield Item("caution" if forbids else one.kind, text[0].upper() + text[1:], video.video_id, quote)


def _repeats(item: Item, other: Item) -> bool:
    """Whether the other says all that it says and more, at the same moment. Any verb says more than "put"."""
    overlaps = item.quote.start < other.quote.end and other.quote.start < item.quote.end
    return overlaps and item.kind == other.kind and stems(item.text) - {"put"} < stems(other.text) - {"put"}


def _by_chapter(items: Sequence[Item], video: Video) -> Iterator[Item]:
    """An introduction or a recap has no steps. Any other chapter in which no step is said is a step itself."""
    spoken = set()
    for item in items:
        chapter = _chapter_at(video, item.quote) if item.kind == "step" else ""
        spoken.add(chapter)
        if not (chapter and names_no_step(chapter)):
            yield item
    for title in video.chapters:
        if title.text not in spoken and not names_no_step(title.text):
            yield Item("step", title.text[0].upper() + title.text[1:], video.video_id, title)


def draft_videos(videos: Sequence[Video], task: str, listener: Listener, cache: Cache) -> list[list[Item]]:
    """The drafts of the videos that teach something. What a video says twice in the same words, it has once.

    Args:
        videos: Their captions or their chapters may be empty.
        task: Its name, which may be empty.
        listener: Its language model writes, if the settings say so, and its reader confirms each step.
        cache: Keeps what the trained writer has written.
    """
    timed = [_timed_words(video, listener) for video in videos]
    by_a_model = {}
    if listener.chat and listener.params.llm.words:
        texts = ([word.text for word in spoken] for spoken in timed)
        by_a_model = ask_for_drafts(listener.chat, task, list(zip(videos, texts)))
    drafts = []
    for video, spoken in progress(zip(videos, timed), "drafting", len(videos)):
        written = by_a_model.get(video.video_id)
        if written is None:
            written = list(_by_the_writer(task, video, spoken, cache))
        items = list(_borne_out(written, task, video, spoken))
        steps = [item for item in items if item.kind == "step"]
        (chances,) = listener.reader.videos([[(step.quote.text, step.text) for step in steps]])
        doubted = set(compress(steps, chances[:, SAYS] < _MIN_CHANCE))
        kept = [item for item in items if item not in doubted and not any(_repeats(item, other) for other in items)]
        in_order = sorted(_by_chapter(kept, video), key=attrgetter("quote.start"))
        draft = list(unique_everseen(in_order, lambda item: frozenset(stems(item.text))))
        if sum(item.kind == "step" for item in draft) >= max(MIN_STEPS, len(spoken) / _MAX_WORDS_A_STEP):
            drafts.append(draft)
    return drafts
