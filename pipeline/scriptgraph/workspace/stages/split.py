from hashlib import sha256

from scriptgraph.params import Params
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import Split, open_table, write_table


def run(params: Params) -> None:
    tables = layout.LABELLED_GROUNDING / "groundings.parquet", layout.RETRIEVED
    videos = {video for table in tables for video in open_table(table).read(["video_id"])["video_id"].to_pylist()}
    sides = (Split(video, is_held_out(video, params.split.train_share)) for video in sorted(videos))
    write_table(layout.SPLIT, Split, sides)


def is_held_out(video_id: str, train_share: float) -> bool:
    """Decided by the id alone, so that new videos move no old ones and a video has one side in every task."""
    return int.from_bytes(sha256(video_id.encode()).digest()[:8]) / 2**64 >= train_share
