"""The steps that a task's labels make, and its labelled videos on those steps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from scriptgraph.inputs.segments import label_key, segments_by_video
from scriptgraph.reader.label_matches import Match
from scriptgraph.records import LabelUse, Library, Segment, Step, first_occurrences
from scriptgraph.text.words import says_no_more, without_articles, words

_ENOUGH_LABELS = 3  # with fewer than this, the article's steps stay too
NO_LABEL = "no label stands for it"


def _crowded(matches: Sequence[Match], segments: Sequence[Segment]) -> set[int | None]:
    """The article's steps that cover several labels of one video. Labels used side by side are different steps."""
    step_of = {label_key(match.label): match.step for match in matches}
    used_together = ({label_key(found.label) for found in video} for video in segments_by_video(segments).values())
    return {step_of[a] for used in used_together for a, b in combinations(used, 2) if step_of[a] == step_of[b]}


def _remark(match: Match, article: Library) -> str:
    kind = "nearest" if match.step is None else "in the article"
    return "" if match.nearest is None else f"{kind}: {article.texts[match.nearest]} ({match.score:.2f})"


def with_labels(
    article: Library,
    matches: Sequence[Match],
    segments: Sequence[Segment],
    remaps: Mapping[str, str],
    id_order: Sequence[str],
    as_the_paper: bool = False,
) -> tuple[Library, list[LabelUse]]:
    """The library once the labels are in it. `matches` are in the labels' usual order, and get ids in `id_order`.

    A user's own steps all stay. An article's give way to the labels, which keep their own words. The paper takes the
    article's words instead, and drops the labels that have none.
    """
    article_stays = article.fixed or (len(matches) < _ENOUGH_LABELS and not as_the_paper)
    steps = list(article.steps) if article_stays else []
    ids = {without_articles(step.text): number for number, step in reversed(list(enumerate(steps)))}
    listed = {without_articles(text): number for number, text in enumerate(article.texts)}
    crowded = _crowded(matches, segments)
    step_of = {}
    stands_for: dict[int, list[int]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: id_order.index(label_key(match.label))):
        key = label_key(match.label)
        text = remaps.get(key, match.label)
        line = listed.get(without_articles(text)) if key in remaps else match.step
        if line is None and as_the_paper and key not in remaps:
            continue
        step = Step(text[:1].upper() + text[1:])
        if line is not None:
            whole = article.steps[line]
            same = article.fixed or as_the_paper or says_no_more(whole.text, text)
            step = whole if same else replace(whole, text=step.text, wordings=(), detail=whole.text, optional=False)
            # A line that fits several different steps is often wrong for all but the best.
            if line in crowded and not same and match.score < max(one.score for one in matches if one.step == line):
                step = replace(step, detail="", article="", place=0)
        if line is not None and article.fixed:
            number = line
        elif line is not None and line not in crowded and key not in remaps and stands_for[line]:
            number = stands_for[line][0]  # another way to say a label, since no video uses both
        elif (number := ids.setdefault(without_articles(step.text), len(steps))) == len(steps):
            steps.append(step)
        if words(match.label) != words(steps[number].text):
            steps[number] = replace(steps[number], wordings=(*steps[number].wordings, match.label))
        step_of[key] = number
        if line is not None:
            stands_for[line].append(number)

    order = first_occurrences(step_of[key] for match in matches if (key := label_key(match.label)) in step_of)
    uses = [
        LabelUse(match.label, step_of.get(label_key(match.label)), match.score, _remark(match, article))
        for match in matches
    ]
    if article_stays:
        return replace(article, steps=tuple(steps), methods=(*article.methods, order), fixed=True), uses
    lines = []
    for old in article.lines:
        now = first_occurrences(number for line in old.steps for number in stands_for[line])
        lines.append(replace(old, steps=now, dropped=old.dropped or ("" if now else NO_LABEL)))
    return Library(article.task, tuple(steps), (order,), (), article.notes, True, tuple(lines), order), uses
