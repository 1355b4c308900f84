"""Auditing files. It stands apart from `Graph`, since neither needs what the other is slow to import."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scriptgraph.graph.audit import Audit, audit_video
from scriptgraph.graph.queries import Rules
from scriptgraph.graph.schema import GraphFile
from scriptgraph.grounding.given_videos import open_videos
from scriptgraph.grounding.trainees import hear_trainees
from scriptgraph.params import Params
from scriptgraph.records import Library, Step


def audit_files(graph: GraphFile, paths: Sequence[Path], params: Params) -> list[Audit]:
    rules = Rules(graph)
    planned = rules.step_ids
    library = Library(graph.task, tuple(Step(graph.steps[step].text) for step in planned))
    with open_videos(paths, params) as (given, listener):
        videos = [video.renumbered(dict(enumerate(planned))) for video in hear_trainees(given, library, listener)]
    if graph.pictures:
        from scriptgraph.api.segments import look_at_files
        from scriptgraph.pictures.teaching import with_sightings

        seen = dict(look_at_files(graph.pictures, paths))
        for place, video in enumerate(videos):
            own = seen[video.video_id] or ()
            videos[place] = replace(with_sightings(video, own), candidates=(*video.candidates, *own))
    return [audit_video(video, rules) for video in videos]
