"""Naming a workspace's tasks, and the videos that are theirs by their folders or by the grouping of titles."""

from pathlib import Path

from more_itertools import map_reduce

from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.errors import ScriptgraphError
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Task
from scriptgraph.steps.tasks import MAX_TITLES, gather_tasks, group_titles
from scriptgraph.text.titles import names_a_task, task_key, task_name, title_readings, words_of_a_file_name
from scriptgraph.workspace import layout
from scriptgraph.workspace.caption_store import CaptionStore, all_captions
from scriptgraph.workspace.stages.common import write_for_review
from scriptgraph.workspace.tables import Member, article_titles, read_table, write_table


def folder_task(folder: str) -> str:
    """The task that a video's folder names, if any. The top is the inbox, or the folder that `init` was given."""
    parts = folder.split("/")
    return (task_name(parts[1]) or parts[1]) if len(parts) > 1 else ""


def _by_title(videos: set[str], in_the_inbox: set[str], store: CaptionStore, params: Params) -> dict[str, str]:
    """The task of each of these videos."""
    from scriptgraph.networks.encoder import Encoder

    if len(videos) > MAX_TITLES:
        raise ScriptgraphError(
            f"{len(videos):,} videos are over the limit of {MAX_TITLES:,} for grouping by title. "
            "Name the tasks in tasks.txt."
        )
    titles = {title.video_id: title.text for title in store.titles()}
    earlier: dict[str, str] = {}
    later: dict[str, str] = {}
    for video in sorted(videos):
        if name := title_readings(titles[video])[0] if video in titles else words_of_a_file_name(video):
            (later if video in in_the_inbox else earlier)[video] = name
    groups = group_titles(earlier, later, Encoder(params.encoder, layout.cache))
    named = {video: name for name, members in groups.items() for video in members}
    # The rest are one task, named after the folder that `init` was given.
    folders = (store.entries[video].folder.strip(".") for video in videos - named.keys() - in_the_inbox)
    return dict.fromkeys(videos, task_name(min(filter(None, folders), default="")) or "Videos") | named


def name_tasks(params: Params) -> None:
    store = all_captions()
    folders = {video: entry.folder for video, entry in store.entries.items()}
    filed = {video: folder_task(folder) for video, folder in folders.items() if folder_task(folder)}
    in_the_inbox = {video for video, folder in folders.items() if folder.split("/")[0] == layout.INBOX.name}

    def of_the_videos() -> list[str]:
        # Beside the sources' folders, a loose video is retrieved for one of their tasks by its title or its words.
        if filed.keys() <= in_the_inbox:
            filed.update(_by_title(folders.keys() - filed, in_the_inbox, store, params))
        return sorted(set(filed.values()))

    titled = {title.video_id for title in CaptionStore([layout.ARRIVALS]).titles()}
    new = {filed[video] for video in in_the_inbox & filed.keys() if names_a_task(filed[video], video in titled)}
    tasks = gather_tasks(
        Path(params.sources, layout.TASK_NAMES),
        read_table(layout.LABELLED / "tasks.parquet", Task),
        read_overrides(layout.OVERRIDES).tasks,
        sorted(new),
        article_titles(),
        of_the_videos,
    )
    by_key = map_reduce(sorted(filed), lambda video: task_key(filed[video]))
    members = []
    listing = ""
    for task in tasks:
        listing += f"== {task.name}\n"
        for video in by_key.get(task_key(task_name(task.name)), ()):
            listing += f"  {video}\n"
            # The folder of a new task may only be a batch of videos, so they may be retrieved for other tasks too.
            members.append(Member(task.name, video, "inbox" if task.from_the_inbox else "folder"))
    write_table(layout.MEMBERS, Member, members)
    write_for_review({"tasks": listing})
    log.info("%d tasks; review them in %s", write_table(layout.TASKS, Task, tasks), layout.REVIEW / "tasks.txt")
