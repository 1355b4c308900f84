"""A task's library once its labels are matched with its article's steps."""

from collections.abc import Collection, Mapping, Sequence

from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.segments import label_key
from scriptgraph.networks.encoder import Embed
from scriptgraph.params import Params
from scriptgraph.reader.label_matches import match_labels
from scriptgraph.records import LabelUse, Library, Segment, Task
from scriptgraph.steps.labels import with_labels
from scriptgraph.steps.library import with_hazards


def labelled_library(
    task: Task,
    article: Library,
    segments: Sequence[Segment],
    remaps: Mapping[str, str],
    excluded: Collection[str],
    embed: Embed,
    params: Params,
    id_order: Sequence[str] = (),
) -> tuple[Library, list[LabelUse]]:
    """The library, and the step that each label stands for.

    Args:
        task: With its labels in their usual order.
        article: The steps that the task has without them, if any.
        segments: The labelled stretches of its videos.
        remaps: By label, the words that the user gives it.
        excluded: The videos that the user leaves out.
        embed: The sentence encoder.
        params: Its `labels` and `library` are used.
        id_order: The labels' keys in the order of their ids. By default, their usual order.
    """
    id_order = id_order or list(map(label_key, task.labels))
    texts = {label_key(label): text or label for label, text in remaps.items()}
    if unknown := texts.keys() - set(id_order):
        raise ScriptgraphError(
            f"overrides.yaml, {task.name}: there is no label {min(unknown)!r}. There are: {', '.join(task.labels)}."
        )
    used = [segment for segment in segments if segment.video_id not in excluded]
    matches = match_labels(task.labels, article, embed, params.labels)
    library, uses = with_labels(article, matches, used, texts, id_order, params.labels.method == "paper")
    return with_hazards(library, params.library), uses
