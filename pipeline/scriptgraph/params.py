"""The types of params.yaml. Its values, and what they mean, are in that file alone."""

import re
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.representer import RoundTripRepresenter, SafeRepresenter

from scriptgraph.compute import use_device
from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.disk import PACKAGE, replacing

Share = Annotated[float, Field(ge=0, le=1)]
_SERVER = r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[^@?#\s]*)?"
M = TypeVar("M", bound=BaseModel)

# A wheel carries the template inside the package; an editable install finds it in the checkout.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class EncoderParams(Section):
    model: str
    revision: str
    int8: bool
    prefix: str | None


class SpeechParams(Section):
    model: str
    revision: str
    language: str | None
    translate: bool


class PictureParams(Section):
    model: str | None
    revision: str
    min_videos: Annotated[int, Field(ge=2)]


class LlmParams(Section):
    base_url: str | None
    model: Annotated[str, Field(min_length=1)] | None
    reads: bool
    words: bool
    window_words: Annotated[int, Field(ge=50)]
    max_tokens: PositiveInt
    temperature: NonNegativeFloat | None
    parallel: Annotated[int, Field(ge=1, le=256)]
    timeout: PositiveFloat
    retries: Annotated[int, Field(ge=0, le=20)]

    @model_validator(mode="after")
    def _names_a_server(self) -> Self:
        if (self.base_url is None) != (self.model is None):
            raise ValueError("set both base_url and model, or neither")
        # A password or a query would be stored with the workspace.
        if self.base_url is not None and not re.fullmatch(_SERVER, self.base_url):
            raise ValueError("write base_url as http://127.0.0.1:8080/v1, and put any key in OPENAI_API_KEY")
        return self


class DiscoverParams(Section):
    max_videos: Annotated[int, Field(ge=2)]
    max_steps: Annotated[int, Field(ge=2)]
    add_to_articles: bool


class ClusterParams(Section):
    scheduler: str | None


class LibraryParams(Section):
    keyword_share: Share
    relaxed_keyword_share: Share
    articles: PositiveInt
    topic_similarity: Share
    simplify: bool
    edit_distance: Share
    paraphrase_similarity: Share
    never_together: dict[str, list[str]]


class LabelParams(Section):
    method: Literal["ordered", "paper"]
    k1: Share
    confidence: Share


class RetrieveParams(Section):
    k2: Share


class NarrationParams(Section):
    method: Literal["joint", "paper"]
    stop_words: list[str]
    window_words: NonNegativeInt
    k3: Share
    topic_similarity: Share
    presence: Share
    min_score: Share
    heard: Share
    denied: Share
    min_support: Share
    max_steps: PositiveInt


class SplitParams(Section):
    train_share: Annotated[float, Field(gt=0, le=1)]


class MarkovParams(Section):
    spread: PositiveFloat
    narrated_weight: Share


class Recipe(Section):
    checkpoint: str
    revision: str
    spelling: Literal["pointer", "text", "marker"]
    normalise: Literal["allowed", "vocabulary"]
    frozen: list[Literal["embeddings", "encoder"]]
    pretrain_epochs: NonNegativeInt
    epochs: PositiveInt
    patience: PositiveInt
    averaged_share: Share
    validation_share: Annotated[float, Field(ge=0, le=0.5)]
    learning_rate: PositiveFloat
    warmup_steps: NonNegativeInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    paths_per_tree: PositiveInt
    batch: PositiveInt
    gpu_batch: PositiveInt
    path_loss: NonNegativeFloat
    temperature: PositiveFloat
    negatives: PositiveInt
    mixed_precision: bool
    mix: bool


class TrainParams(Section):
    model: Literal["bart", "bart-paper", "markov"]
    seed: NonNegativeInt
    markov: MarkovParams
    bart: Recipe
    bart_paper: Recipe = Field(alias="bart-paper")

    @property
    def recipe(self) -> Recipe | None:
        return {"bart": self.bart, "bart-paper": self.bart_paper}.get(self.model)


class RefitParams(Section):
    network: bool


class PredictParams(Section):
    beams: PositiveInt


class DecodeParams(Section):
    method: Literal["sample", "beam"]
    samples: PositiveInt
    beams: PositiveInt
    edge_threshold: Share
    step_threshold: Share


class RelationParams(Section):
    min_videos: PositiveInt
    min_share: Share


class RegroundParams(Section):
    cron: str
    timezone: str
    retrain_share: Share


class Params(Section):
    sources: str
    device: Literal["auto", "cpu", "cuda", "mps"]
    encoder: EncoderParams
    speech: SpeechParams
    pictures: PictureParams
    llm: LlmParams
    cluster: ClusterParams
    library: LibraryParams
    labels: LabelParams
    retrieve: RetrieveParams
    discover: DiscoverParams
    narration: NarrationParams
    split: SplitParams
    train: TrainParams
    refit: RefitParams
    predict: PredictParams
    decode: DecodeParams
    relations: RelationParams
    reground: RegroundParams

    def for_hearing(self) -> dict[str, Any]:
        """Those that can change what is heard in a video. How fast a language model is asked changes no answer."""
        sections = {"encoder", "llm", "library", "labels", "discover", "narration"}
        return self.model_dump(include=sections, exclude={"llm": {"parallel", "timeout", "retries"}})


def validated(kind: type[M], value: Any, where: str | Path) -> M:
    """`value` as a `kind`, or an error that names each faulty field."""
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        # What was found under `llm` is not repeated, since it may be a key.
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg']}"
            + ("" if fault["type"] == "missing" or fault["loc"][:1] == ("llm",) else f" (found {fault['input']!r:.60})")
            for fault in error.errors()[:5]
        ]
        raise ScriptgraphError(f"{where}: {'; '.join(faults)}. Correct it and run again.") from None


def read_yaml(path: Path, kind: str = "safe") -> Any:
    """`kind` is one of ruamel's: `safe`, `base` for text alone, or `rt` to write it back."""
    reader = YAML(typ=kind, pure=kind != "safe")
    reader.preserve_quotes = True
    try:
        return reader.load(path) or {}
    except MarkedYAMLError as error:
        # The parser notices a missing colon, bracket or quotation mark only on some later line.
        was_left_open = re.search("simple key|flow|quoted", error.context or "")
        line = (error.context_mark if was_left_open else error.problem_mark).line + 1
        raise ScriptgraphError(
            f"{path}, line {line}: not valid YAML ({error.problem}). Write each `name: value` once, indent it with "
            "spaces like its neighbours, close brackets and quotation marks, and run again."
        ) from None
    except (YAMLError, RecursionError):
        raise ScriptgraphError(f"{path}: not valid YAML. Save it as plain UTF-8 text, and run again.") from None


@cache
def defaults() -> dict[str, Any]:
    return read_yaml(TEMPLATE / "params.yaml")


def read_params(path: Path) -> dict[str, Any]:
    """A section that the user's own stages read is theirs. Any other unknown one is a slip."""
    given = read_yaml(path)
    if not (isinstance(given, dict) and all(isinstance(name, str) and "." not in name for name in given)):
        raise ScriptgraphError(f"{path}: it has to hold sections such as `decode:`. Correct it and run again.")
    dag = path.with_name("dvc.yaml")
    if given.keys() <= defaults().keys() or not dag.exists():
        return given
    named = set(re.findall(r"[\w-]+", dag.read_text(encoding="utf-8")))
    return {name: value for name, value in given.items() if name in defaults() or name not in named}


def _set(document: Any, dotted: str, value: Any) -> None:
    """A mapping for a section changes only the keys that it has."""
    if isinstance(value, dict) and not dotted.endswith("never_together"):
        for name, inner in value.items():
            _set(document, f"{dotted}.{name}", inner)
        return
    *sections, name = dotted.split(".")
    for section in sections:
        if not isinstance(document.get(section), dict):
            document[section] = {}
        document = document[section]
    document[name] = value


def load_params(path: Path | None = None, changes: dict[str, Any] | None = None) -> Params:
    """The defaults, overlaid by the file at `path` and then by `changes`, whose keys are dotted."""
    return as_params(read_params(path) if path else {}, changes or {}, path)


def as_params(given: dict[str, Any], changes: dict[str, Any], path: Path | None) -> Params:
    """A `device` that is given holds for the whole process from then on."""
    values = deepcopy(defaults())
    for layer in (given, changes):
        for dotted, value in layer.items():
            _set(values, dotted, value)
    params = validated(Params, values, path or "parameters")
    if "device" in given | changes:
        use_device(params.device)
    return params


def parse_settings(settings: list[str]) -> dict[str, Any]:
    """`decode.edge_threshold=0.2` and the like, as `load_params` takes them."""
    changes = {}
    for setting in settings:
        key, sign, value = setting.partition("=")
        try:
            if not sign:
                raise YAMLError
            changes[key.strip()] = YAML(typ="safe", pure=True).load(value)
        except YAMLError:
            raise ScriptgraphError(f"{setting!r} is not a setting. Write it as section.name=value.") from None
    return changes


def edit_params(path: Path, changes: dict[str, Any]) -> None:
    """Set dotted keys in a params file, keeping its comments. Bad values leave the file as it was."""
    load_params(path, changes)
    document = read_yaml(path, "rt")
    for dotted, value in changes.items():
        _set(document, dotted, value)
    write_yaml(path, document)


class _Representer(RoundTripRepresenter):
    """It spells `null` out, as params.yaml does."""


_Representer.add_representer(type(None), SafeRepresenter.represent_none)


def write_yaml(path: Path, document: Any) -> None:
    writer = YAML()
    writer.Representer = _Representer
    writer.width = 200
    writer.indent(mapping=2, sequence=4, offset=2)
    with replacing(path) as partial:
        writer.dump(document, partial)
