"""Which video a file belongs to, and which of a video's caption tracks is best."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import regex

from scriptgraph.inputs.files import as_text, suffix_of
from scriptgraph.inputs.media import MEDIA, contents
from scriptgraph.text.words import english_share

INFO = ".info.json"
_KINDS = ["transcript", "", "default", "sdh", "cc", "auto", "forced"]  # of track, best first
_TAGS = rf"(?:\.(?:(?P<kind>{'|'.join(filter(None, _KINDS))})|{'|'.join(suffix[1:] for suffix in MEDIA)}))*"
_TRACK_NAME = regex.compile(
    rf"(?ais)(?P<whole>(?P<stem>.+?){_TAGS}"  # whisper.cpp writes `talk.wav.json`
    r"(?:\.(?P<language>[a-z]{2,3})(?:[-_](?P<variant>[\w-]+?))??(?:-[\w-]{11})?"  # with YouTube's id of the track
    rf"(?:(?<=\]\.[^.]+)\.[^.]+)??)?){_TAGS}"
    r"(?:(?<=\].*)(?: ?\(\d+\)| (?:- )?copy(?: \(?\d+\)?)?))?",  # a second download, as in `Tea [id].en (1).vtt`
)
# `.info.json`, or a suffix with the format's id that yt-dlp puts before it until it has merged picture and sound
_ENDING = r"(?i)\.info\.json$|(?:(?<=.)\.f[1-9]\d+(?:-\w+)?|(?<=\])\.f(?:hls|dash|http|\d)[^.]*)?\.[^.]*$"
_SURE_TAGS = "en fil yue haw ceb hmn und".split()  # English, and common tags that have no two-letter form
_FORMAT_FOLDERS = (
    "vtt srt json txt mp3 mp4 wav npy subs subtitles captions transcripts video videos audio media features"
).split()
MIN_UNIQUE_ID_LENGTH = 11  # YouTube's. A shorter one, such as `[final]` or a date, may be on many videos.
_MIN_ENGLISH_SHARE = 0.8


class Name(NamedTuple):
    """A file's name, as in `Title [id].en-US.cc.vtt`."""

    stem: str
    language: str = ""  # of two letters where it has such a form
    variant: str = ""  # what follows the language: `US`, `orig`, or the language that it was translated from
    kind: str = ""


def _language(tag: str, stem: str, track: Path) -> str:
    """Most short words are the code of some language. `shift.fr.vtt` is Friday's, if its words are English."""
    if not tag or tag in _SURE_TAGS:
        return tag
    from langcodes import standardize_tag, tag_is_valid

    language = standardize_tag(tag)
    if language == "en" or stem.endswith("]") or track.with_name(stem + INFO).exists():
        return language
    words = " ".join(re.findall(r"(?<= )(?:[a-z]+\b|[^\0-~])", track.read_text("latin-1")[:10_000].replace("\0", "")))
    return language if len(language) == 2 and tag_is_valid(tag) and english_share(words) < _MIN_ENGLISH_SHARE else ""


def parse_name(path: Path) -> Name:
    stem = re.sub(_ENDING, "", path.name)
    if path.name.lower().endswith((INFO, *MEDIA)) or not (found := _TRACK_NAME.fullmatch(stem)):
        return Name(stem)
    parts = found.groupdict("")
    language = _language(parts["language"].lower(), parts["stem"], path)
    is_false_tag = parts["language"] and not language
    return Name(parts["whole" if is_false_tag else "stem"], language, parts["variant"], parts["kind"].lower())


def fullest(recordings: Sequence[Path]) -> Path:
    """Of one video's files, that with sound and a picture, or else with sound."""
    return max(sorted(recordings), key=contents) if len(recordings) > 1 else recordings[0]


def with_its_other_parts(recording: Path) -> list[Path]:
    """yt-dlp leaves the picture and the sound in two files where it cannot merge them."""
    stem = parse_name(recording).stem
    others = recording.parent.glob("*.f*.*") if stem != recording.stem else ()
    return sorted({recording, *(one for one in others if suffix_of(one) in MEDIA and parse_name(one).stem == stem)})


def part_with_picture(recording: Path) -> Path | None:
    return next((part for part in with_its_other_parts(recording) if contents(part)[1]), None)


def on_youtube(video_id: str) -> str:
    """The address of a video from a source that is known to hold YouTube's ids."""
    return f"https://www.youtube.com/watch?v={video_id}" if re.fullmatch(r"(?a)[\w-]{11}", video_id) else ""


@dataclass(eq=False)
class Files:
    """The files of one video."""

    place: Path  # their folder, below the one that was given, and their name without its tags
    info: dict[str, Any]
    tracks: list[Path] = field(default_factory=list)
    media: list[Path] = field(default_factory=list)
    features: str = ""

    @property
    def title(self) -> str:
        """A name without spaces or an id is no title."""
        return as_text(self.info.get("title") or re.sub(r"\s*\[[^\[\]\s]+\]$|^[^ \[]*$", "", self.place.name))

    @property
    def own_id(self) -> str:
        """That in its `.info.json`, or at the end of its name."""
        return as_text(self.info.get("id") or "".join(re.findall(r"\[([^\[\]\s]+)\]$", self.place.name)))

    @property
    def has_unique_id(self) -> bool:
        return len(self.own_id) >= MIN_UNIQUE_ID_LENGTH

    @property
    def identity(self) -> object:
        """Files of one name in different folders are different videos, unless the folders are named for formats."""
        folders = (name for name in self.place.parent.parts if name.lower() not in _FORMAT_FOLDERS)
        return self.own_id if self.has_unique_id else (self.place.name, *folders)

    @property
    def source(self) -> str:
        """Where to watch it: its recording, the address in its `.info.json`, or YouTube if yt-dlp named it."""
        if self.media:
            return as_text(fullest(self.media).as_posix())
        address = str(self.info.get("webpage_url") or on_youtube(self.own_id))
        return address if re.match(r"https?://", address) else ""

    def best_tracks(self, suffixes: list[str]) -> list[Path]:
        """What was spoken before its machine translations, then English first, then by kind and by `suffixes`."""
        names = {track: parse_name(track) for track in self.tracks}
        spoken = {name.language for name in names.values() if name.variant == "orig"}
        by_hand = self.info["subtitles"] if isinstance(self.info.get("subtitles"), dict) else ()

        def rank(track: Path) -> tuple[object, ...]:
            _, language, variant, kind = names[track]
            # yt-dlp writes a region in capitals, and the source of a translation in small letters.
            translated = re.match(r"[a-z]{2,3}(?:-|$)", variant) or (spoken and language not in (*spoken, *by_hand, ""))
            suffix = suffix_of(track)
            form = [*suffixes, suffix].index(suffix)
            is_plain = form >= suffixes.index(".txt")
            is_foreign = language not in ("en", "")
            return is_plain, bool(translated), is_foreign, _KINDS.index(kind), variant == "orig", variant, form

        return sorted(self.tracks, key=rank)
