"""The names of tasks, and the titles of articles and videos."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from zlib import crc32

from slugify import slugify

from scriptgraph.errors import ScriptgraphError
from scriptgraph.records import MAX_TASK_NAME
from scriptgraph.text.words import WORDS, did_you_mean, is_english, negated, one_line, stem, stems


def bare_title(title: str) -> str:
    return re.sub(r"^how\s+to\s+", "", " ".join(title.split()), flags=re.IGNORECASE)


def task_key(name: str) -> str:
    """Equal for the spellings of one task's name."""
    return bare_title(name).casefold().replace("’", "'")


def task_named(name: str, tasks: Collection[str]) -> str:
    """The one of the `tasks` that a user means by this name."""
    for task in tasks:
        if task_key(task) == task_key(name):
            return task
    raise ScriptgraphError(f"There is no task {name!r}.{did_you_mean(name, tasks)}")


def slugs(names: Iterable[str]) -> dict[str, str]:
    """A file name for each task. Names with the same slug each get a suffix of their own."""
    plain = {name: slugify(re.sub("['’]", "", name), max_length=80) or "task" for name in names}
    uses = Counter(plain.values())
    return {name: slug if uses[slug] == 1 else f"{slug}-{crc32(name.encode()):08x}" for name, slug in plain.items()}


_DIVIDERS = re.compile(r"\s[-–—~/:]+\s|[|:!?()\[\]•]|\.\s")
_SALES_TALK = re.compile(
    r"\b(?:how (?:to|i|do (?:i|you))|diy|easy|easily|quick(?:ly)?|simple|(?:the )?(?:best|perfect|easiest)(?: way to)?|"
    r"homemade|at home|recipes?|tutorial|tips|step by step|for beginners|video)\b"
)


def title_readings(title: str) -> list[str]:
    """A title's parts, without the channel's name around them or the words that every title has."""
    whole = task_key(title)
    parts = (_SALES_TALK.sub(" ", part) for part in [whole, *_DIVIDERS.split(whole)])
    plain = (one_line(re.sub(r"[^\w\s']", " ", part)) for part in parts)
    return [reading for reading in dict.fromkeys(plain) if len(reading.split()) > 1] or [whole]


def task_name(folder: str) -> str:
    name = " ".join(re.sub(r"[-_]+", " ", folder.encode(errors="replace").decode()).split())[:MAX_TASK_NAME]
    return name[:1].upper() + name[1:]


def words_of_a_file_name(name: str) -> str:
    """`pancakes_03` says something of its task. `IMG_0042` does not."""
    found = re.findall(r"[^\W\d_]{3,}", name.rpartition("/")[2].casefold())
    telling = [word for word in found if word not in WORDS["from_a_camera"]]
    return " ".join(telling) if all(map(is_english, telling)) else ""


def names_a_task(folder: str, has_titles: bool) -> bool:
    """`2027-01-02` names none. Nor does one word, such as `uploads`, over videos whose titles say what they are."""
    telling = [word for word in re.findall(r"[^\W\d_]{2,}", folder.casefold()) if word not in WORDS["from_a_camera"]]
    return len(telling) > has_titles


def names_no_step(chapter: str) -> bool:
    return stems(chapter) <= set(map(stem, WORDS["no_step"]))


def keywords_of(task: str) -> set[str]:
    """The stems that a video of the task can be expected to say. Light verbs, and what it does without, are none."""
    return stems(task_key(task)) - WORDS["light_verbs"] - negated(task)
