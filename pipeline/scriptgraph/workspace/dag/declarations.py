"""Every stage, with what it reads and writes. Its code is `run(params)` in the module of its name in `stages/`."""

from dataclasses import dataclass
from pathlib import Path

from scriptgraph.workspace import layout

Paths = tuple[Path | str, ...]


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    desc: str
    deps: Paths
    params: tuple[str, ...] = ()
    outs: Paths = ()  # versioned by DVC
    standing: Paths = ()  # the same, but people read them, so they stay until the new ones are whole
    texts: Paths = ()  # small outputs, versioned by git
    kept: Paths = ()  # the same, but left in place for the stage to read on its next run
    metrics: Paths = ()

    @property
    def outputs(self) -> Paths:
        return (*self.outs, *self.standing, *self.texts, *self.kept, *self.metrics)


_GIVEN = (layout.VIDEOS, layout.ARRIVALS)
_CAPTIONS = (*_GIVEN, layout.TRANSCRIPTS)
_GROUNDINGS = (layout.LABELLED_GROUNDING, layout.NARRATED_GROUNDING)
_STEPS = (layout.LIBRARIES, layout.DISCOVERED)
_MODEL = ("llm.model", "llm.temperature")  # where it is served, and how fast, changes no answer
_HEARING = ("encoder", "narration", "labels", *_MODEL, "llm.reads", "llm.window_words")

# In an order in which they can run.
STAGES = (
    Stage("ingest_articles", "Articles to Parquet", deps=("${sources}/articles",), outs=(layout.ARTICLES,)),
    Stage("ingest_labelled", "Labelled videos to Parquet", deps=("${sources}/labelled",), outs=(layout.LABELLED,)),
    Stage(
        "ingest_videos",
        "Captions and titles to Parquet",
        deps=("${sources}/captions", "${sources}/titles", layout.MEDIA),
        outs=(layout.VIDEOS,),
    ),
    Stage(
        "ingest_inbox",
        "New videos to Parquet",
        deps=(layout.INBOX,),
        outs=(layout.ARRIVALS,),
        texts=(layout.INBOX_REPORT,),
    ),
    Stage(
        "transcribe",
        "Write down the speech of recordings that have no captions",
        deps=(layout.MEDIA, layout.INBOX, layout.VIDEOS, layout.ARRIVALS),
        params=("speech",),
        outs=(layout.TRANSCRIPTS,),
        texts=(layout.SPEECH_REPORT,),
    ),
    Stage(
        "tasks",
        "Name the tasks",
        deps=("${sources}/tasks.txt", layout.OVERRIDES, layout.ARTICLES, layout.LABELLED, *_GIVEN),
        params=("encoder",),
        outs=(layout.TASKS, layout.MEMBERS),
        texts=(layout.REVIEW / "tasks.txt",),
    ),
    Stage(
        "library",
        "Make each task's steps from its articles and labels, and give them their ids",
        deps=(layout.OVERRIDES, layout.TASKS, layout.ARTICLES, layout.LABELLED),
        params=("encoder", "library", "labels"),
        outs=(layout.LIBRARIES,),
        texts=(layout.REVIEW / "libraries.txt",),
        kept=(layout.LABEL_IDS,),
    ),
    Stage(
        "ground_labelled",
        "Put the labelled videos on the steps",
        deps=(layout.OVERRIDES, layout.LABELLED, layout.LIBRARIES),
        outs=(layout.LABELLED_GROUNDING,),
        texts=(layout.REVIEW / "labels.txt",),
    ),
    Stage(
        "retrieve",
        "Find each task's narrated videos",
        deps=(layout.OVERRIDES, layout.TASKS, layout.MEMBERS, layout.LABELLED, *_CAPTIONS),
        params=("encoder.model", "encoder.revision", "encoder.prefix", "retrieve"),
        outs=(layout.RETRIEVED,),
    ),
    Stage(
        "split",
        "Hold some videos out of training",
        deps=(layout.LABELLED_GROUNDING, layout.RETRIEVED),
        params=("split",),
        outs=(layout.SPLIT,),
    ),
    Stage(
        "discover",
        "Find in the narration the steps that no article gives",
        deps=(layout.OVERRIDES, layout.LIBRARIES, layout.RETRIEVED, *_CAPTIONS),
        params=("encoder", "discover", "library", "narration.window_words", *_MODEL, "llm.words"),
        texts=(layout.REVIEW / "discovered.txt", layout.DISCOVERED),
    ),
    Stage(
        "ground_narration",
        "Read the retrieved videos' speech, and align it with the steps",
        deps=(*_STEPS, layout.RETRIEVED, layout.SPLIT, *_CAPTIONS),
        params=_HEARING,
        outs=(layout.NARRATED_GROUNDING,),
    ),
    Stage(
        "paths",
        "Join all videos' evidence and paths",
        deps=(layout.OVERRIDES, *_STEPS, layout.RETRIEVED, layout.SPLIT, *_GROUNDINGS, *_CAPTIONS),
        params=(*_HEARING, "library.never_together"),
        outs=(layout.GROUNDED, layout.PATHS),
        kept=(layout.OVERRIDE_IDS,),
    ),
    Stage(
        "pretrain",
        "Train on the narrated training paths",
        deps=(layout.PATHS / "train.narrated.jsonl",),
        params=("train",),
        outs=(layout.PRETRAINED,),
    ),
    Stage(
        "finetune",
        "Train on the labelled training paths, for the model that is scored",
        deps=(layout.PATHS / "train.labelled.jsonl", layout.PATHS / "train.narrated.jsonl", layout.PRETRAINED),
        params=("train",),
        outs=(layout.SCORED_MODEL,),
        texts=(layout.LOSS,),
    ),
    Stage(
        "refit",
        "Fit on every path, for the model to use",
        deps=(layout.PATHS, layout.PRETRAINED, layout.SCORED_MODEL),
        params=("train", "refit"),
        outs=(layout.MODEL,),
    ),
    Stage(
        "decode",
        "Decode paths into adjacency matrices",
        deps=(layout.MODEL, layout.SCORED_MODEL),
        params=("decode.method", "decode.samples", "decode.beams"),
        outs=(layout.ADJACENCY,),
    ),
    Stage(
        "evaluate",
        "Predict the held-out paths",
        deps=(*_STEPS, layout.GROUNDED, layout.SCORED_MODEL),
        params=("predict",),
        outs=(layout.EVALUATION,),
    ),
    Stage(
        "graph",
        "Fit each task's procedure, and write its graph",
        deps=(*_STEPS, layout.GROUNDED, layout.ADJACENCY),
        params=("decode.edge_threshold", "decode.step_threshold", "relations"),
        standing=(layout.GRAPHS,),
    ),
    Stage(
        "report",
        "Write the metrics and the page",
        deps=(*_STEPS, layout.GROUNDED, layout.ADJACENCY, layout.GRAPHS, layout.EVALUATION),
        params=("decode.edge_threshold", "decode.step_threshold"),
        standing=(layout.PUBLISHED, layout.PAGE),
        metrics=(layout.METRICS,),
    ),
)
BY_NAME = {stage.name: stage for stage in STAGES}


def makers(stage: Stage) -> list[Stage]:
    """The stages whose output this one reads."""
    read = list(map(Path, stage.deps))
    return [other for other in STAGES if any(dep.is_relative_to(out) for dep in read for out in other.outputs)]


def with_missing_makers(name: str, present: set[str]) -> list[str]:
    """A stage, after those that it needs and dvc.yaml does not have yet."""
    missing = (maker.name for maker in makers(BY_NAME[name]) if maker.name not in present)
    return list(dict.fromkeys([*(stage for maker in missing for stage in with_missing_makers(maker, present)), name]))
