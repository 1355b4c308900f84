from scriptgraph.core.config import Params
from scriptgraph.evaluation.split import is_held_out
from scriptgraph.workspace import layout
from scriptgraph.workspace.tables import Side, open_table, write_table


def run(params: Params) -> None:
    tables = layout.LABELLED_GROUNDING / "groundings.parquet", layout.RETRIEVED
    videos = {video for table in tables for video in open_table(table).read(["video_id"])["video_id"].to_pylist()}
    write_table(
        layout.SPLIT, Side, (Side(video, is_held_out(video, params.split.train_share)) for video in sorted(videos))
    )
