from scriptgraph.compute import open_executor
from scriptgraph.corrections.overrides import read_overrides
from scriptgraph.grounding.retrieval import find_videos
from scriptgraph.networks.encoder import Encoder
from scriptgraph.params import Params
from scriptgraph.progress import log
from scriptgraph.records import Retrieved, Task
from scriptgraph.storage.cache import Cache
from scriptgraph.text.titles import task_key
from scriptgraph.workspace import layout
from scriptgraph.workspace.captions import CaptionStore, all_captions
from scriptgraph.workspace.grounded import read_segments
from scriptgraph.workspace.tables import Member, read_table, write_table


def run(params: Params) -> None:
    tasks = [task.name for task in read_table(layout.TASKS, Task)]
    segments = read_segments()
    captions = all_captions()
    overrides = read_overrides(layout.OVERRIDES)
    vouched = {task: {segment.video_id: "labels" for segment in segments.get(task_key(task), ())} for task in tasks}
    for member in read_table(layout.MEMBERS, Member):
        vouched[member.task].setdefault(member.video_id, "folder")
    with open_executor(params.cluster.scheduler) as executor:
        embed = Encoder(params.encoder, Cache(layout.CACHE), executor)
        rows = list(find_videos(tasks, captions, vouched, overrides, embed, params.retrieve.k2, Cache(layout.CACHE)))
    write_table(layout.RETRIEVED, Retrieved, rows)
    kept = {row.video_id for row in rows if not row.dropped}
    inbox = CaptionStore([layout.ARRIVALS])
    log.info("%d of %d videos retrieved for some task", len(kept), len(captions.digests))
    titles = {title.video_id: title.text for title in inbox.titles()}
    for new in sorted(inbox.digests.keys() - kept)[:20]:
        told = "Inbox video %s (%s) matches no task. Pin it in overrides.yaml if it should."
        log.warning(told, new, titles.get(new, "no title"))
