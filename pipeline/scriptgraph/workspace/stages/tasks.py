from collections import defaultdict
from pathlib import Path, PurePosixPath

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Task
from scriptgraph.steps.tasks import MAX_TITLES, gather_tasks, group_titles
from scriptgraph.storage.cache import Cache
from scriptgraph.storage.disk import write_text
from scriptgraph.text.titles import task_key, task_name, title_readings, words_of_a_file_name
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import CaptionStore, read_filed
from scriptgraph.workspace.tables import Member, open_table, read_table, write_table


def _folders() -> dict[str, tuple[str, ...]]:
    """By video: the folder that `init` was given, or the inbox, and then those below it."""
    folders: dict[str, tuple[str, ...]] = {}
    for table, top in ((layout.VIDEOS, ""), (layout.ARRIVALS, layout.INBOX.name)):
        if (table / "files.parquet").exists():  # in a workspace of format 1, this stage may come before theirs
            folders |= {filed.video_id: PurePosixPath(top, filed.folder).parts for filed in read_filed(table)}
    return folders


def _by_title(videos: set[str], folders: dict[str, tuple[str, ...]], params: Params) -> dict[str, list[str]]:
    if len(videos) > MAX_TITLES:
        raise ScriptgraphError(
            f"{len(videos):,} videos are over the limit of {MAX_TITLES:,} for grouping by title. "
            "Name the tasks in tasks.txt."
        )
    given = {title.video_id: title.text for title in CaptionStore([layout.VIDEOS, layout.ARRIVALS]).titles()}
    named = {
        video: title_readings(given[video])[0] if video in given else words_of_a_file_name(video)
        for video in sorted(videos)
    }
    new = CaptionStore([layout.ARRIVALS]).digests
    earlier, later = (
        {video: title for video, title in named.items() if title and (video in new) == side} for side in (False, True)
    )
    groups = group_titles(earlier, later, Encoder(params.encoder, Cache(layout.CACHE)))
    if nameless := [video for video, title in named.items() if not title]:
        tops = (folders[video][0] for video in nameless if video not in new and folders.get(video))
        groups.setdefault(task_name(min(tops, default="")) or "Videos", []).extend(nameless)
    return groups


def run(params: Params) -> None:
    folders = _folders()
    grouped = defaultdict(list)
    for video, parts in folders.items():
        if len(parts) > 1:
            grouped[task_name(parts[1]) or parts[1]].append(video)

    def of_the_videos() -> list[str]:
        tables = [table for table in (layout.VIDEOS, layout.ARRIVALS) if table.exists()]
        loose = CaptionStore(tables).digests.keys() - {video for videos in grouped.values() for video in videos}
        # Beside folders, a loose video is retrieved for one of their tasks by its title or its words.
        if len(tables) > 1 and not any(len(parts) > 1 and parts[0] != layout.INBOX.name for parts in folders.values()):
            for name, videos in _by_title(loose, folders, params).items():
                grouped[name] += videos
        return sorted(grouped)

    titles = set(open_table(layout.ARTICLES).read(["title"])["title"].to_pylist())
    labelled = read_table(layout.LABELLED / "tasks.parquet", Task)
    overrides = read_overrides(layout.OVERRIDES)
    tasks = gather_tasks(Path(params.sources, layout.TASK_NAMES), labelled, overrides, titles, of_the_videos)
    members: dict[str, list[str]] = defaultdict(list)
    for name, videos in grouped.items():
        members[task_key(name)] += videos
    belonging = {task.name: sorted(members[task_key(task_name(task.name))]) for task in tasks}
    write_table(layout.MEMBERS, Member, (Member(task, video) for task, videos in belonging.items() for video in videos))
    review = (f"== {task}\n" + "".join(f"  {video}\n" for video in videos) for task, videos in belonging.items())
    write_text(layout.REVIEW / "tasks.txt", "".join(review))
    log.info("%d tasks; review them in %s", write_table(layout.TASKS, Task, tasks), layout.REVIEW / "tasks.txt")
