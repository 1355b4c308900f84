"""Which files are recordings, and opening them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

# These are recordings even if they are damaged, so that the damage is reported.
MEDIA = (
    ".mp4 .m4v .mkv .webm .mov .avi .wmv .flv .mpg .mpeg .m2ts .ts .mts .3gp .ogv "
    ".mp3 .m4a .aac .wav .ogg .oga .opus .flac .wma .aif .aiff .amr .mka .caf"
).split()
NEVER_MEDIA = ".part .ytdl .jpg .jpeg .webp .png".split()  # what yt-dlp leaves beside a video
_TICKS_A_SECOND = 1_000_000  # of a container's start and duration


def open_media(path: Path, from_byte: int = 0) -> Any:
    import av

    options = {"protocol_whitelist": "file", "skip_initial_bytes": str(from_byte)}
    # An absolute path, since FFmpeg would take a name such as `concat:a` for a protocol.
    return av.open(str(path.resolve()), metadata_errors="ignore", options=options)


def pictures(container: Any) -> list[Any]:
    """Its video streams, without an album's cover."""
    return [one for one in container.streams.video if not one.disposition & type(one.disposition).attached_pic]


def origin(container: Any) -> float:
    """The timestamp that a player shows as 0:00."""
    return (container.start_time or 0) / _TICKS_A_SECOND


def picture_frames(path: Path) -> Iterator[tuple[float, Any]]:
    """Each frame of its picture, after the time at which a player shows it."""
    with open_media(path) as container:
        stream = pictures(container)[0]
        stream.thread_type = "AUTO"
        for frame in container.decode(stream):
            yield (frame.time or 0) - origin(container), frame


def contents(path: Path) -> tuple[bool, bool]:
    """Whether it has sound, and whether it has a picture."""
    import av

    with suppress(av.FFmpegError), open_media(path) as container:
        return any(one.codec_context and one.rate for one in container.streams.audio), bool(pictures(container))
    return False, False


def is_recording(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in NEVER_MEDIA or (suffix in MEDIA and suffix not in (".ts", ".mts")):  # also TypeScript's
        return suffix in MEDIA
    with path.open("rb") as file:
        is_text = b"\0" not in file.read(4096)  # FFmpeg opens text too, and would follow a playlist to other files
    return not is_text and (suffix in MEDIA or contents(path)[0])
