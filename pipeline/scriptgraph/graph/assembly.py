"""Putting a task's steps, clips, edges, relations and plan together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from operator import attrgetter

import numpy as np
from more_itertools import map_reduce

from scriptgraph.graph.moments import moments_of_step
from scriptgraph.graph.notes import note_fields
from scriptgraph.graph.schema import GraphFile, GraphStep, conflict_warnings
from scriptgraph.params import Params
from scriptgraph.paths import move_counts
from scriptgraph.prediction.edges import graph_edges
from scriptgraph.procedure.model import fit_procedure, held_out_fit
from scriptgraph.procedure.observations import as_labelled, observe, often
from scriptgraph.procedure.plan import likeliest_order
from scriptgraph.procedure.precedence import direct_pairs, misplaced
from scriptgraph.procedure.relations import claim, find_relations, varying
from scriptgraph.procedure.reordering import users_order
from scriptgraph.procedure.status import Status, Verdict, judge_steps
from scriptgraph.procedure.support import UNSUPPORTED, without_dropped
from scriptgraph.procedure.tree import Plan, leaves, pairs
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
    texts: Sequence[str], corrections: Corrections, before: np.ndarray, verdicts: Sequence[Verdict], plan: Plan
) -> Iterator[str]:
    """Where most videos go against the user's own word, which stands all the same. A moved step is named once."""
    for step in corrections.required:
        if verdicts[step].status == "optional":
            without, of = verdicts[step].grounds
            yield f"You require “{texts[step]}”, but {without} of {of} videos do without it or call it optional."
    both = before + before.T
    for a, b in misplaced(users_order(plan, corrections, len(texts)) & often(before.T, both, 0.5), leaves(plan)):
        yield f"You put “{texts[a]}” before “{texts[b]}”, but {before[b, a]:g} of {both[a, b]:g} videos have it after."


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
    """A task's graph.

    Args:
        task: Its paths, which hold no dropped step. There may be none.
        weights: [K + 1, K + 1], of the moves from step to step.
        params: `relations` and `decode` are read.
        library: Its steps, where more is known of them than their words.
        videos: The videos behind the paths, with their mentions of dropped steps. Without them, paths count as labels.
        dropped: For each step, why it is no part of the plan, or nothing.
        corrections: The user's word on status and order.
        advice: What narrators say beside the steps.
    """
    texts = task.steps
    size = len(texts)
    corrections = corrections or Corrections()
    dropped = dropped or [""] * size
    in_plan = np.equal(dropped, "")
    conflicts = tuple(pair for pair in task.conflicts if in_plan[list(pair)].all())
    library = replace(named(library or Library(task.task, tuple(map(Step, texts)), fixed=True)), conflicts=conflicts)
    used = [video for video in videos or as_labelled(task.paths) if in_plan[list(video.path)].any()]
    min_videos = params.relations.min_videos
    min_share = params.relations.min_share
    too_few = len(used) < min_videos
    telling = [] if too_few else used

    # Dropped steps are placed too, so that to drop a step, or to accept one, moves no other.
    lists = task.linear if library.fixed else library.methods or task.linear
    fit = partial(fit_procedure, library=library, lists=lists, corrections=corrections)
    procedure = fit(observe(telling, texts))
    order = likeliest_order(procedure.relations, pairs(procedure.plan, "sequence", size)).tolist()
    requires = direct_pairs(procedure.must & np.outer(in_plan, in_plan))
    telling = without_dropped(telling, dropped)
    seen = observe(telling, texts)
    before = seen.before(seen.shown)
    verdicts, visibility = judge_steps(seen, procedure.plan, texts, min_share)
    relations = find_relations(telling, seen, procedure, requires, min_share)

    counted = observe(used, texts)
    steps = []
    for number, (step, verdict) in enumerate(zip(library.steps, verdicts)):
        status, status_by = _status(number, step, verdict, corrections)
        if status == verdict.status == "optional":
            relations.append(claim("optional", [number], *verdict.grounds))
        steps.append(
            GraphStep(
                **asdict(step),  # the fields that the two share
                id=number,
                key=key_of(step.name),
                videos=counted.shown[:, number].sum(),
                status=status,
                status_by=status_by,
                dropped=dropped[number],
                denied=counted.denied[:, number].sum(),
                hedged=counted.hedged[:, number].sum(),
                left_out=verdict.left_out,
                could_show=verdict.could_show,
                stated_seconds=stated_seconds(step.text),
                **moments_of_step(number, step.text, used if videos else ()),
            )
        )

    claimed = defaultdict(tuple, map_reduce(relations, attrgetter("kind"), attrgetter("steps"), tuple))
    # A line that guards against harm is still worth reading where no step stands for it.
    lost = (line.text for line in library.lines if all(dropped[step] == UNSUPPORTED for step in line.steps))
    caveat = f"Too few videos ({len(used)}) to tell how the steps relate: that takes {min_videos}."
    return GraphFile(
        format=1,
        task=task.task,
        videos=len(used),
        steps=tuple(steps),
        edges=graph_edges(weights, move_counts(task.paths, size), params.decode),
        optional=tuple(step.id for step in steps if step.status == "optional" and not step.dropped),
        interchangeable=claimed["interchangeable"],
        requires=tuple(requires),
        sequential=claimed["sequential"],
        alternatives=claimed["alternative"],
        repeatable=tuple(step for (step,) in claimed["repeatable"]),
        relations=tuple(relations),
        conflicts=conflicts,
        linear=task.linear,
        notes=tuple(
            dict.fromkeys((*conflict_warnings(conflicts, texts), *library.notes, *filter(is_precaution, lost)))
        ),
        **note_fields(advice, videos, library),
        methods=library.rivals,
        disagreements=tuple(_disagreements(texts, corrections, before, verdicts, procedure.plan)),
        caveat=caveat if too_few else "",
        plan=procedure.plan,
        likeliest_order=tuple(order),
        varying=tuple(np.flatnonzero(varying(procedure, before, min_share).any(axis=1))),
        freed=tuple(
            step
            for move in corrections.moves
            if move.any_order_with is not None
            for step in (move.step, move.any_order_with)
        ),
        plan_fit=held_out_fit(seen, fit, task.linear) if len(telling) > 1 else None,
        list_trust=round(procedure.list_trust, 3) if any(task.linear) else None,
        visibility=None if too_few else round(visibility, 3),
        article=library.lines,
        article_order=first_occurrences(step for line in library.lines for step in line.steps),
        label_order=library.label_order,
    )
