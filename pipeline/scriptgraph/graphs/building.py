"""Putting a task's steps, edges, relations and plan together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scriptgraph.core.config import Params
from scriptgraph.core.durations import stated_seconds
from scriptgraph.core.records import Grounding, Library, PathSet, Step, first_occurrences
from scriptgraph.graphs.edges import graph_edges, move_counts
from scriptgraph.graphs.moments import best_clips, best_denials, video_seconds
from scriptgraph.graphs.precedence import reduced_order
from scriptgraph.graphs.relations import claim, find_relations
from scriptgraph.graphs.schema import GraphFile, GraphStep, Kind, PlanFit
from scriptgraph.library.corrections import Corrections
from scriptgraph.models.protocol import done_matrix
from scriptgraph.plans.mining import mine_plan
from scriptgraph.plans.scoring import held_out_fit, list_fit
from scriptgraph.plans.status import Status, Verdict, judge_steps
from scriptgraph.plans.tree import Plan


def _judged(task: PathSet, videos: Sequence[Grounding], plan: Plan, min_share: float) -> tuple[list[Verdict], float]:
    with_inferred = [tuple(mention.step for mention in video.mentions) for video in videos if video.path]
    seen, found = (done_matrix(paths, len(task.steps))[:, :-1] for paths in (task.paths, with_inferred or task.paths))
    narrated = sum(bool(video.path) and not video.labelled for video in videos)
    return judge_steps(seen, found, plan, min_share, narrated=2 * narrated > len(task.paths))


def _status(number: int, step: Step, verdict: Verdict, corrections: Corrections) -> tuple[Status, str]:
    """A step's status, and on whose word."""
    if number in corrections.required | corrections.optional:
        return "required" if number in corrections.required else "optional", "overrides"
    return ("optional", "author") if step.optional else (verdict.status, "videos")


def build_graph(
    task: PathSet,
    weights: np.ndarray,
    params: Params,
    library: Library | None = None,
    videos: Sequence[Grounding] = (),
    dropped: Sequence[str] = (),
    corrections: Corrections | None = None,
) -> GraphFile:
    size, corrections = len(task.steps), corrections or Corrections()
    library = library or Library(task.task, tuple(map(Step, task.steps)))
    least = params.relations.min_videos
    if len(task.paths) >= least:
        plan = mine_plan(task, library.menus, corrections.order)
        verdicts, visibility = _judged(task, videos, plan, params.relations.min_share)
        relations, requires = find_relations(task, videos, params.relations, corrections.order)
        fit = (
            PlanFit(held_out_fit(task, library.menus, corrections.order), list_fit(task))
            if len(task.paths) > 1
            else None
        )
        extra: dict[str, Any] = {"visibility": round(visibility, 3), "plan_fit": fit}
    else:
        plan = mine_plan(replace(task, paths=()), (), corrections.order)
        verdicts, relations = [Verdict("unconfirmed", 0, 0)] * size, []
        requires = reduced_order(np.zeros((size, size), dtype=bool), np.zeros((size, size)), corrections.order)
        extra = {"caveat": f"Too few videos ({len(task.paths)}) to tell how the steps relate: that takes {least}."}

    uses, clips, lasting = done_matrix(task.paths, size).sum(axis=0), best_clips(videos), video_seconds(videos)
    denials, denied = best_denials(videos), Counter(denial.step for video in videos for denial in video.denials)
    steps = []
    for number, (step, verdict) in enumerate(zip(library.steps, verdicts)):
        status, status_by = _status(number, step, verdict, corrections)
        if status == verdict.status == "optional":
            relations.append(claim("optional", (number,), verdict.absent, verdict.of))
        steps.append(
            GraphStep(
                id=number,
                text=step.text,
                videos=int(uses[number]),
                article=step.article,
                place=step.place,
                detail=step.detail,
                status=status,
                status_by=status_by,
                dropped=dropped[number] if dropped else "",
                discovered=step.discovered,
                clips=clips.get(number, ()),
                denied=denied[number],
                denials=denials.get(number, ()),
                video_seconds=lasting.get(number),
                stated_seconds=stated_seconds(step.text),
            )
        )

    def claimed(kind: Kind) -> Any:
        return tuple(
            found.steps if len(found.steps) > 1 else found.steps[0] for found in relations if found.kind == kind
        )

    return GraphFile(
        format=1,
        task=task.task,
        videos=len(task.paths),
        steps=tuple(steps),
        edges=graph_edges(
            weights, move_counts(task.paths, size), params.decode.edge_threshold, params.decode.step_threshold
        ),
        optional=tuple(step.id for step in steps if step.status == "optional" and not step.dropped),
        interchangeable=claimed("interchangeable"),
        requires=tuple(requires),
        sequential=claimed("sequential"),
        alternatives=claimed("alternative"),
        repeatable=claimed("repeatable"),
        relations=tuple(relations),
        conflicts=task.conflicts,
        linear=task.linear,
        notes=library.notes,
        plan=plan,
        article=library.lines,
        article_order=first_occurrences(step for line in library.lines for step in line.steps),
        label_order=library.label_order,
        **extra,
    )
