"""Naming a workspace's tasks, and the videos that are theirs by their folders or by the grouping of titles."""

from pathlib import Path, PurePosixPath

from more_itertools import map_reduce

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Task
from scriptgraph.steps.tasks import MAX_TITLES, gather_tasks, group_titles
from scriptgraph.storage.cache import Cache
from scriptgraph.text.titles import names_a_task, task_key, task_name, title_readings, words_of_a_file_name
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import CaptionStore, all_captions
from scriptgraph.workspace.stages.common import write_for_review
from scriptgraph.workspace.tables import Member, open_table, read_table, write_table


def folder_task(folder: str) -> str:
    """The task that a video's folder names, if any. The top is the inbox, or the folder that `init` was given."""
    parts = PurePosixPath(folder).parts
    return (task_name(parts[1]) or parts[1]) if len(parts) > 1 else ""


def _is_in_the_inbox(folder: str) -> bool:
    return PurePosixPath(folder).is_relative_to(layout.INBOX.name)


def _by_title(videos: set[str], store: CaptionStore, params: Params) -> dict[str, list[str]]:
    from scriptgraph.networks.encoder import Encoder

    if len(videos) > MAX_TITLES:
        raise ScriptgraphError(
            f"{len(videos):,} videos are over the limit of {MAX_TITLES:,} for grouping by title. "
            "Name the tasks in tasks.txt."
        )
    titles = {title.video_id: title.text for title in store.titles()}
    earlier: dict[str, str] = {}
    later: dict[str, str] = {}
    nameless = []
    for video in sorted(videos):
        name = title_readings(titles[video])[0] if video in titles else words_of_a_file_name(video)
        if name:
            (later if _is_in_the_inbox(store.folders.get(video, "")) else earlier)[video] = name
        else:
            nameless.append(video)
    groups = group_titles(earlier, later, Encoder(params.encoder, Cache(layout.CACHE)))
    if nameless:
        folders = (store.folders.get(video, "").strip(".") for video in nameless)
        top = min((folder for folder in folders if folder and not _is_in_the_inbox(folder)), default="")
        groups.setdefault(task_name(top) or "Videos", []).extend(nameless)
    return groups


def name_tasks(params: Params) -> None:
    store = all_captions()
    filed = {video: folder_task(folder) for video, folder in store.folders.items() if folder_task(folder)}
    grouped = map_reduce(filed, filed.__getitem__)
    in_the_inbox = {video for video in filed if _is_in_the_inbox(store.folders[video])}

    def of_the_videos() -> list[str]:
        # Beside the sources' folders, a loose video is retrieved for one of their tasks by its title or its words.
        if filed.keys() <= in_the_inbox:
            for name, videos in _by_title(store.ids - filed.keys(), store, params).items():
                grouped.setdefault(name, []).extend(videos)
        return sorted(grouped)

    titled = {title.video_id for title in CaptionStore([layout.ARRIVALS]).titles()}
    new = {filed[video] for video in in_the_inbox if names_a_task(filed[video], video in titled)}
    tasks = gather_tasks(
        Path(params.sources, layout.TASK_NAMES),
        read_table(layout.LABELLED / "tasks.parquet", Task),
        {name: bool(override.steps) for name, override in read_overrides(layout.OVERRIDES).tasks.items()},
        sorted(new),
        set(open_table(layout.ARTICLES).read(["title"])["title"].to_pylist()),
        of_the_videos,
    )
    by_key = map_reduce(((name, video) for name in grouped for video in grouped[name]), lambda pair: task_key(pair[0]))
    members = {
        task.name: sorted(video for _, video in by_key.get(task_key(task_name(task.name)), ())) for task in tasks
    }
    # The folder of a new task may only be a batch of videos, so they may be retrieved for other tasks too.
    rows = (
        Member(task.name, video, "inbox" if task.from_the_inbox else "folder")
        for task in tasks
        for video in members[task.name]
    )
    write_table(layout.MEMBERS, Member, rows)
    listing = (f"== {task}\n" + "".join(f"  {video}\n" for video in videos) for task, videos in members.items())
    write_for_review({"tasks": "".join(listing)})
    log.info("%d tasks; review them in %s", write_table(layout.TASKS, Task, tasks), layout.REVIEW / "tasks.txt")
