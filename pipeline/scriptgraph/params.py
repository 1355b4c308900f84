"""The types of params.yaml. Its values, and what they mean, are in that file alone."""

import re
from copy import deepcopy
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from scriptgraph.errors import ScriptgraphError
from scriptgraph.storage.disk import PACKAGE, replacing

Share = Annotated[float, Field(ge=0, le=1)]
ModelName = Literal["bart", "bart-paper", "markov"]
NarrationMethod = Literal["joint", "paper"]
OWN_KEYS = ("never_together",)  # mappings whose keys are the user's, so that no default is added to them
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


class LlmParams(Section):
    base_url: str | None
    model: Annotated[str, Field(min_length=1)] | None
    reads: bool
    words: bool
    window_words: Annotated[int, Field(ge=50)]
    max_tokens: Annotated[int, Field(ge=1)]
    temperature: Annotated[float, Field(ge=0)] | None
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
    min_videos: Annotated[int, Field(ge=2)]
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
    simplifier: str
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
    method: NarrationMethod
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
    path_loss: Annotated[float, Field(ge=0)]
    temperature: PositiveFloat
    negatives: PositiveInt
    mixed_precision: bool
    mix: bool


class TrainParams(Section):
    model: ModelName
    seed: NonNegativeInt
    markov: MarkovParams
    bart: Recipe
    bart_paper: Recipe = Field(alias="bart-paper")

    @property
    def recipe(self) -> Recipe | None:
        return {"bart": self.bart, "bart-paper": self.bart_paper, "markov": None}[self.model]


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


@lru_cache(maxsize=8)
def _parsed(content: bytes, kind: str) -> Any:
    reader = YAML(typ=kind, pure=True)
    reader.preserve_quotes = True
    return reader.load(content) or {}


def read_yaml(path: Path, kind: str = "safe") -> Any:
    try:
        return (
            _parsed.__wrapped__(path.read_bytes(), kind) if kind == "rt" else deepcopy(_parsed(path.read_bytes(), kind))
        )
    except (YAMLError, RecursionError) as error:
        raise ScriptgraphError(f"{path}: not valid YAML. Correct it and run again.\n{error}") from None


def _over(usual: Any, given: Any, key: str = "") -> Any:
    if not (isinstance(usual, dict) and isinstance(given, dict)) or key in OWN_KEYS:
        return given
    return usual | {name: _over(usual.get(name), value, name) for name, value in given.items()}


@cache
def defaults() -> dict[str, Any]:
    return YAML(typ="safe").load(TEMPLATE / "params.yaml")


def _without_own_sections(path: Path) -> Any:
    """A section that the user's own stages read is theirs. Any other unknown one is a slip."""
    given = read_yaml(path)
    dag = path.with_name("dvc.yaml")
    if not isinstance(given, dict) or given.keys() <= defaults().keys() or not dag.exists():
        return given
    named = set(re.findall(r"[\w-]+", dag.read_text(encoding="utf-8")))
    return {name: value for name, value in given.items() if name in defaults() or name not in named}


def load_params(path: Path | None = None, changes: dict[str, Any] | None = None) -> Params:
    """The defaults, overlaid by the file at `path` and then by `changes`, whose keys are dotted."""
    values = _over(defaults(), _without_own_sections(path)) if path else defaults()
    for dotted, value in (changes or {}).items():
        for name in reversed(dotted.split(".")):
            value = {name: value}
        values = _over(values, value)
    return validated(Params, values, path or "parameters")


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
        *sections, name = dotted.split(".")
        place = document
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value
    write_yaml(path, document)


def write_yaml(path: Path, document: Any) -> None:
    writer = YAML()
    writer.width = 200
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.representer.add_representer(
        type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    with replacing(path) as partial:
        writer.dump(document, partial)
