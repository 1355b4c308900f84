"""On-screen text: synthetic captions and a logo, drawn over a real clip that is played four times."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from benchmarks.common import DATA, measured, run, show
from scriptgraph.sources.opening import Skipped
from scriptgraph.sources.pathsets import read_procedure
from scriptgraph.sources.subtitles import read_vtt
from scriptgraph.text.words import words

_SECONDS = 8  # for each caption


def overlay(text: str, file: Path) -> None:
    draw = ImageDraw.Draw(picture := Image.new("RGBA", (1920, 1080)))
    for place, line, size in (((1600, 40), "Oven Corner", 44), ((120, 900), text, 60)):
        draw.text(place, line, font=ImageFont.load_default(size), stroke_width=3, stroke_fill="black")
    picture.save(file)


if __name__ == "__main__":
    steps, rows = read_procedure(DATA / "narration/make-french-toast/steps.txt").steps, {}
    for name, texts in {"captions": steps, "control: the logo alone": [""] * len(steps)}.items():
        with TemporaryDirectory() as folder:
            for number, text in enumerate(texts):
                overlay(text, Path(folder, f"{number}.png"))
            options = f"-framerate 1/{_SECONDS} -i %d.png -lavfi [0]scale=1920:1080[film];[film][1]overlay -an"
            options += f" -t {_SECONDS * len(steps)} -preset veryfast film.mp4"
            run(
                "ffmpeg",
                "-v",
                "error",
                "-stream_loop",
                3,
                "-i",
                DATA / "audio/muffins.mp4",
                *options.split(),
                cwd=Path(folder),
            )
            cost = measured("scriptgraph", "transcribe", "film.mp4", "--out", ".", cwd=Path(folder))
            read = words(" ".join(cue.text for cue in read_vtt(Path(folder, "film.vtt"), Skipped())))
        rows[name] = {"share_of_its_length": cost["seconds"] / (_SECONDS * len(steps)), "words": len(read)}
        rows[name]["word_error_rate"] = Levenshtein.normalized_distance(words(" ".join(steps)), read)
    show("On-screen text", rows)
