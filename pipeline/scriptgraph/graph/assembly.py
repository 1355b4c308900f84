"""Putting a task's steps, clips, edges, relations and plan together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from more_itertools import first, map_reduce

from scriptgraph.graph.moments import best_denials, best_moments, cautions, spoken_times, video_seconds
from scriptgraph.graph.schema import GraphFile, GraphStep, conflict_warnings
from scriptgraph.params import Params
from scriptgraph.paths import move_counts
from scriptgraph.prediction.edges import graph_edges
from scriptgraph.procedure.model import Priors, Procedure, fit_procedure, held_out_fit
from scriptgraph.procedure.observations import as_labelled, observe, often
from scriptgraph.procedure.plan import likeliest_order
from scriptgraph.procedure.precedence import closure, direct_pairs
from scriptgraph.procedure.relations import claim, find_relations, varying
from scriptgraph.procedure.status import Status, Verdict, judge_steps
from scriptgraph.records import Advice, Corrections, Grounding, Library, PathSet, Step, first_occurrences
from scriptgraph.steps.names import key_of, named
from scriptgraph.text.durations import stated_seconds
from scriptgraph.text.instructions import is_precaution


def _status(number: int, step: Step, verdict: Verdict, corrections: Corrections) -> tuple[Status, str]:
    """A step's status, and on whose word."""
    if number in (*corrections.required, *corrections.optional):
        return "required" if number in corrections.required else "optional", "overrides"
    return ("optional", "author") if step.optional else (verdict.status, "videos")


def _disagreements(
    texts: Sequence[str], corrections: Corrections, procedure: Procedure, verdicts: Sequence[Verdict], min_share: float
) -> Iterator[str]:
    """Where the videos go against the user's own word, which stands all the same."""
    for step in sorted(corrections.required):
        if verdicts[step].status == "optional":
            without, of = verdicts[step].grounds
            yield f"You require “{texts[step]}”, but {without} of {of} videos do without it or call it optional."
    for a, b in np.argwhere(closure(corrections.order, len(texts))).tolist():
        kept = int(procedure.before[a, b])
        broken = int(procedure.before[b, a])
        if often(broken, kept + broken, min_share):
            yield f"You put “{texts[a]}” before “{texts[b]}”, but {broken} of {kept + broken} videos have it after."


def _precautions(library: Library, steps: Sequence[GraphStep]) -> tuple[str, ...]:
    """The article's warnings, and those of its lines that guard against harm and are not in the plan."""
    lost = (line.text for line in library.lines if all(steps[step].dropped for step in line.steps))
    return tuple(dict.fromkeys((*library.notes, *filter(is_precaution, lost))))


def build_graph(
    task: PathSet,
    weights: np.ndarray,
    params: Params,
    library: Library | None = None,
    videos: Sequence[Grounding] = (),
    dropped: Sequence[str] = (),
    corrections: Corrections | None = None,
    advice: Sequence[Advice] = (),
) -> GraphFile:
    size = len(task.steps)
    corrections = corrections or Corrections()
    library = named(library or Library(task.task, tuple(map(Step, task.steps))))
    seen = observe(videos or as_labelled(task.paths), task.steps)
    least = params.relations.min_videos
    priors = Priors(task.linear, library.menus, task.conflicts, corrections, library.rivals)
    if len(task.paths) >= least:
        procedure = fit_procedure(seen, priors)
        verdicts, visibility = judge_steps(seen, procedure.plan, task.steps, params.relations.min_share)
        relations = find_relations(task, videos, procedure, params.relations.min_share)
        fit = held_out_fit(seen, priors) if len(task.paths) > 1 else None
        extra: dict[str, Any] = {"visibility": round(visibility, 3), "plan_fit": fit}
    else:
        procedure = fit_procedure(observe((), task.steps), priors)
        verdicts = [Verdict()] * size
        relations = []
        too_few = f"Too few videos ({len(task.paths)}) to tell how the steps relate: that takes {least}."
        extra = {"caveat": too_few + " The order is only the list's." * any(task.linear)}

    moments = best_moments(videos)
    lasting = video_seconds(videos)
    spoken = spoken_times(videos, task.steps)
    denials = best_denials(videos)
    denied = Counter(denial.step for video in videos for denial in video.denials)
    steps = []
    for number, (step, verdict) in enumerate(zip(library.steps, verdicts)):
        status, status_by = _status(number, step, verdict, corrections)
        if status == verdict.status == "optional":
            relations.append(claim("optional", (number,), *verdict.grounds))
        steps.append(
            GraphStep(
                id=number,
                key=key_of(step.name),
                text=step.text,
                videos=int(seen.shown[:, number].sum()),
                article=step.article,
                place=step.place,
                detail=step.detail,
                status=status,
                status_by=status_by,
                dropped=dropped[number] if dropped else "",
                discovered=step.discovered,
                clips=tuple(clip for clip in moments.get(number, ()) if clip.is_sure),
                quote=first(moments.get(number, ()), None),
                denied=denied[number],
                denials=denials.get(number, ()),
                hedged=int(seen.hedged[:, number].sum()),
                left_out=verdict.left_out,
                could_show=verdict.could_show,
                video_seconds=lasting.get(number),
                stated_seconds=stated_seconds(step.text),
                spoken_seconds=spoken.get(number),
            )
        )

    claimed = defaultdict(tuple, map_reduce(relations, attrgetter("kind"), attrgetter("steps"), tuple))
    edges = graph_edges(weights, move_counts(task.paths, size), params.decode)
    return GraphFile(
        format=1,
        task=task.task,
        videos=len(task.paths),
        steps=tuple(steps),
        edges=edges,
        optional=tuple(step.id for step in steps if step.status == "optional" and not step.dropped),
        interchangeable=claimed["interchangeable"],
        requires=tuple(direct_pairs(procedure.must)),
        sequential=claimed["sequential"],
        alternatives=claimed["alternative"],
        repeatable=tuple(step for (step,) in claimed["repeatable"]),
        relations=tuple(relations),
        conflicts=task.conflicts,
        linear=task.linear,
        notes=(*conflict_warnings(task.conflicts, task.steps), *_precautions(library, steps)),
        advice=tuple(cautions(advice, videos)),
        methods=library.rivals,
        disagreements=tuple(_disagreements(task.steps, corrections, procedure, verdicts, params.relations.min_share)),
        plan=procedure.plan,
        likeliest_order=tuple(likeliest_order(procedure.plan, procedure.relations)),
        varying=tuple(np.flatnonzero(varying(procedure, params.relations.min_share).any(axis=1)).tolist()),
        list_trust=round(procedure.list_trust, 3) if any(task.linear) else None,
        article=library.lines,
        article_order=first_occurrences(step for line in library.lines for step in line.steps),
        label_order=library.label_order,
        **extra,
    )
