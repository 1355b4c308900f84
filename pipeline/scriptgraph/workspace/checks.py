"""`scriptgraph check`: what a run would read, skip and lack. No model is loaded."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from scriptgraph.corrections.edits import no_such
from scriptgraph.corrections.override_ids import OverrideIds, with_names
from scriptgraph.corrections.overrides import Override, cut_by_comments, read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.grounding.retrieval import speaks_of
from scriptgraph.inputs.articles import read_articles
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped, read_lines
from scriptgraph.inputs.segments import read_labelled
from scriptgraph.inputs.video_titles import read_titles
from scriptgraph.params import Params
from scriptgraph.records import Article, Task
from scriptgraph.steps.article_choice import TitleIndex
from scriptgraph.steps.names import StepFinder, names_of
from scriptgraph.steps.tasks import FEW_ARTICLES, gather_tasks
from scriptgraph.text.instructions import clean
from scriptgraph.text.titles import names_a_task, task_key, task_name
from scriptgraph.text.words import stems
from scriptgraph.workspace import layout
from scriptgraph.workspace.recordings import first_ids
from scriptgraph.workspace.results import TaskResult, read_results

T = TypeVar("T")
_QUICK = {"article lists": 50_000, "narrated videos": 3_000, "titles": 100_000}  # each a few seconds' reading


def _candidates(task: Task, index: TitleIndex, override: Override, params: Params) -> set[str]:
    index.resolve(task.name, override.articles.exclude)
    pinned = index.resolve(task.name, override.articles.pin)
    return {*index.matching(task.name, params.library), *index.titled(task.article), *pinned}


def _steps_of(task: Task, index: TitleIndex, override: Override, params: Params) -> str:
    if override.steps:
        return "its own steps"
    if articles := _candidates(task, index, override, params):
        return f"{len(articles)} candidate articles"
    return f"NO ARTICLE (nearest: {'; '.join(index.nearest(task.name))})" if index.titles else "NO ARTICLE"


def _named_videos(override: Override) -> set[str]:
    chosen = {video for _, given in override.videos for video in given}
    return chosen | {entry.video for entry in override.confirm + override.reject}


def _lost_steps(task: Task, articles: Sequence[Article], override: Override, earlier: TaskResult | None) -> list[str]:
    """The steps of an override that a run would not find, as far as that can be told without a model."""
    lines = [line if article.own else clean(line) for article in articles for line in article.steps]
    texts = [*(override.steps or lines), *task.labels, *override.labels.values()]
    for step in earlier.induction().library.steps if earlier else ():
        is_rewritten = step.name not in texts and any(wording in texts for wording in step.wordings)
        if is_rewritten or (step.discovered and not override.steps):
            texts.append(step.name)
    names = names_of([*texts, *override.add])
    meanings = OverrideIds.read(layout.OVERRIDE_IDS).meanings(task.name, override)
    override = with_names(override, meanings, names)[0]
    find = StepFinder(names, override.reword)
    lost = []

    def note(key: str, name: str) -> str:
        if texts and find(name) is None:  # with no texts, the steps are yet to be discovered
            lost.append(no_such("step", name, names, key))
        return name

    override.renamed(note)
    return list(dict.fromkeys(lost))


def check_workspace(params: Params, everything: bool, say: Callable[[str], object]) -> None:
    """Each source is read, whatever is wrong with the others."""
    sources = Path(params.sources)
    skipped = Skipped()
    labelled = []
    unreadable: list[str] = []
    faults = []
    stopped = []

    def read(what: str, records: Iterable[T]) -> list[T]:
        limit = None if everything else _QUICK.get(what)
        found = list[T]()
        try:
            found.extend(islice(records, limit))
        except ScriptgraphError as error:
            faults.append(str(error))
        if len(found) == limit:
            stopped.append(what)
        say(f"{len(found):>9,} {what}" + (", and stopped there: --all reads the rest" if what in stopped else ""))
        return found

    def labelled_videos() -> Iterator[tuple[str, str]]:
        tasks, segments = read_labelled(sources / "labelled", skipped)
        labelled.extend(tasks)
        yield from {(task_key(segment.task), segment.video_id) for segment in segments}

    articles = read("article lists", read_articles(sources / "articles", skipped))
    index = TitleIndex([one.title for one in articles])
    pairs = read("labelled videos", labelled_videos())
    titles = dict(read("titles", ((one.video_id, one.text) for one in read_titles(sources / "titles", skipped))))
    videos = read("narrated videos", read_captions(layout.video_folders(params.sources), skipped, side_by_side=True))
    videos += read("videos in the inbox", read_captions(filter(Path.exists, [layout.INBOX]), skipped, unreadable))
    if untitled := sum(not video.title and video.video_id not in titles for video in videos):
        say(f"{untitled:,} videos have no title, so their captions will stand in for one.")
    for line in (
        *skipped.lines(),
        *(f"Will be skipped: {fault}" for fault in unreadable),
        *cut_by_comments(layout.OVERRIDES),
    ):
        say(line)
    if faults:
        raise ScriptgraphError("\n".join(faults))
    if recordings := sum(bool(video.media) for video in videos):
        say(f"{recordings:,} recordings have no captions, and will be transcribed.")

    overrides = read_overrides(layout.OVERRIDES)
    names = sources / layout.TASK_NAMES
    known = {video.video_id for video in videos} | {video for _, video in pairs} | first_ids()
    results = (
        {task_key(task): result for task, result in read_results().items()}
        if overrides.tasks and layout.INDUCTIONS.exists()
        else {}
    )
    for name, override in overrides.tasks.items():
        for video in () if stopped else sorted(_named_videos(override) - known):
            say(f"overrides.yaml, {name}: there is no video {video!r}.")
        task = next((one for one in labelled if task_key(one.name) == task_key(name)), Task(name))
        candidates = _candidates(task, index, override, params)
        chosen = [part for part in articles if part.title in candidates]
        for line in (
            () if "article lists" in stopped else _lost_steps(task, chosen, override, results.get(task_key(name)))
        ):
            say(f"{name}: {line}")
    if videos and not (read_lines(names) or labelled or 0 < len(index.titles) <= FEW_ARTICLES):
        say("The tasks will come from the videos' folders or titles, and their steps from the narration.")
        return
    filed = [task_name(path.name) for path in layout.INBOX.glob("[!.]*/") if names_a_task(path.name, False)]
    tasks = gather_tasks(names, labelled, overrides.tasks, filed, index.titles, list)
    counts = Counter(task for task, _ in pairs)
    hints = [stems(video.title or titles.get(video.video_id) or video.speech) for video in videos]
    say(f"{len(tasks)} tasks, judged by keywords" + (" in the part that was read:" if stopped else ":"))
    for task in tasks:
        override = overrides.of(task.name)
        count = counts[task_key(task.name)]
        narrated = sum(speaks_of(task.name, said) for said in hints) + len(override.videos.pin)
        found = f"{count} labelled videos, about {narrated} narrated" if count or narrated else "NO VIDEOS"
        say(f"  {task.name}: {_steps_of(task, index, override, params)}; {found}")
