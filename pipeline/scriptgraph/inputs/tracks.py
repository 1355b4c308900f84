"""Which video a file belongs to, and which of a video's caption tracks is best."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from more_itertools import map_reduce

from scriptgraph.inputs.media import MEDIA, contents

INFO = ".info.json"
_KINDS = ("transcript", "", "default", "sdh", "cc", "auto", "forced")  # of track, best first
_LANGUAGE = re.compile(r"(?P<language>[a-z]{2,3})(?P<rest>(?:[-_][\w-]+)?)", re.IGNORECASE | re.ASCII)
_TRACK_ID = re.compile(r"(?:^|-)[\w-]{11}$")  # YouTube's, which may itself start with a dash
_AFTER_A_LANGUAGE = re.compile(r".*\]\.[a-z]{2,3}(?:-\w+)?", re.DOTALL)
_FORMAT_ID = re.compile(r"(?<=.)\.f\d{2,}(?:-\w+)?$|(?<=\])\.f(?:hls|dash|http|\d)[^.]*$")  # yt-dlp's, before merging
_ONLY_THREE_LETTERS = ("fil", "yue", "haw", "ceb", "hmn", "und")  # common tags that have no two-letter form
_WITH_ID = re.compile(r"(.*?)\s*\[([^\[\]\s]+)\]", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Name:
    """A file's name, as in `Title [id].en-US.cc.vtt`."""

    stem: str
    language: str = ""  # of two letters where it has such a form
    variant: str = ""  # what follows the language: `US`, `orig`, or the language that it was translated from
    kind: str = ""


def _language(tag: re.Match[str], stem: str) -> str:
    """Most three-letter words are the code of some language, so such a tag needs more to show for itself."""
    code = tag["language"].lower()
    if len(code) == 2:
        return code
    from langcodes import standardize_tag

    short = standardize_tag(code)
    return short if len(short) == 2 or code in _ONLY_THREE_LETTERS or stem.endswith("]") else ""


def parse_name(path: Path) -> Name:
    if path.name.lower().endswith(INFO):
        return Name(path.name[: -len(INFO)])
    stem = path.stem
    language = ""
    variant = ""
    kind = ""
    if path.suffix.lower() in MEDIA:
        return Name(_FORMAT_ID.sub("", stem))
    while True:
        rest, _, last = stem.rpartition(".")
        if not rest:
            break
        if last.lower() in _KINDS and not kind:
            kind = last.lower()
        elif not language and (tag := _LANGUAGE.fullmatch(last)) and (language := _language(tag, rest)):
            variant = _TRACK_ID.sub("", tag["rest"][1:])
        elif _AFTER_A_LANGUAGE.fullmatch(rest):  # a track's id or name
            pass
        elif f".{last.lower()}" not in MEDIA:  # whisper.cpp writes `talk.wav.json`
            break
        stem = rest
    return Name(stem, language, variant, kind)


def fullest(recordings: Sequence[Path]) -> Path:
    """Of one video's files, that with sound and a picture, or else with sound."""
    return max(sorted(recordings), key=contents) if len(recordings) > 1 else recordings[0]


def with_its_other_parts(recording: Path) -> list[Path]:
    """yt-dlp leaves the picture and the sound in two files where it cannot merge them."""
    stem = parse_name(recording).stem
    others = recording.parent.glob(f"{glob.escape(stem)}.f*") if stem != recording.stem else ()
    parts = {one for one in others if one.suffix.lower() in MEDIA and parse_name(one).stem == stem and one.is_file()}
    return [recording, *sorted(parts - {recording})]


def on_youtube(video_id: str) -> str:
    """The address of a video from a source that is known to hold YouTube's ids."""
    return f"https://www.youtube.com/watch?v={video_id}" if re.fullmatch(r"[\w-]{11}", video_id, re.ASCII) else ""


@dataclass(slots=True)
class Files:
    """The files of one video."""

    folder: Path  # below the folder that was given
    stem: str
    tracks: list[Path] = field(default_factory=list)
    media: list[Path] = field(default_factory=list)
    info: dict[str, object] = field(default_factory=dict)

    @property
    def _named(self) -> tuple[str, str]:
        printable = self.stem.encode(errors="replace").decode()
        named = _WITH_ID.fullmatch(printable)
        return (named[1], named[2]) if named else (printable if " " in printable else "", printable)

    @property
    def title(self) -> str:
        return str(self.info.get("title") or self._named[0])

    @property
    def video_id(self) -> str:
        return str(self.info.get("id") or self._named[1])

    @property
    def has_own_id(self) -> bool:
        """Whether the id is the video's wherever its files lie, as YouTube's is, and not just a file's name."""
        return bool(self.info.get("id") or _WITH_ID.fullmatch(self.stem))

    @property
    def source(self) -> str:
        """Where to watch it: its recording, the address in its `.info.json`, or YouTube if yt-dlp named it."""
        address = str(self.info.get("webpage_url") or "")
        if self.media or re.match(r"https?://", address):
            return fullest(self.media).as_posix() if self.media else address
        return on_youtube(self.video_id) if self.has_own_id and not address else ""

    def best_tracks(self, suffixes: Sequence[str]) -> list[Path]:
        """What was spoken before its machine translations, then English first, then by kind and by format."""
        names = {path: parse_name(path) for path in self.tracks}
        spoken = {name.language for name in names.values() if name.variant == "orig"}
        by_hand = self.info.get("subtitles") if isinstance(self.info.get("subtitles"), dict) else {}

        def rank(path: Path) -> tuple[object, ...]:
            name = names[path]
            # yt-dlp writes a region in capitals, and the source of a translation in small letters.
            translated = bool(re.match(r"[a-z]{2,3}(?:-|$)", name.variant)) or (
                bool(spoken) and name.language not in (*spoken, *by_hand, "")  # type: ignore[misc]
            )
            variant = 2 if name.variant == "orig" else bool(name.variant)
            untimed = path.suffix.lower() == ".txt"
            form = suffixes.index(path.suffix.lower())
            return untimed, translated, name.language not in ("en", ""), _KINDS.index(name.kind), variant, form, path

        return sorted(self.tracks, key=rank)


def by_video(found: Sequence[Files]) -> dict[str, Files]:
    """Files of one name in different folders are different videos, unless the name holds the video's own id."""
    videos: dict[str, Files] = {}
    for video_id, group in map_reduce(found, attrgetter("video_id")).items():
        names = [path.name for files in group for path in (*files.tracks, *files.media)]
        in_format_folders = on_youtube(video_id) and len(set(names)) == len(names)
        for files in group:
            same = len(group) == 1 or files.has_own_id or in_format_folders
            first = videos.setdefault(video_id if same else (files.folder / video_id).as_posix(), files)
            if first is not files:
                first.tracks += files.tracks
                first.media += files.media
                first.info = first.info or files.info
    return dict(sorted(videos.items()))
