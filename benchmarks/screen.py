"""On-screen text, on a real clip that has captions and a logo, with its sound taken off."""

from pathlib import Path
from tempfile import TemporaryDirectory

from rapidfuzz import fuzz

from benchmarks.common import DATA, ffmpeg, measured, show
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped

_SECONDS = 26
_LOGO = "FITWAFFLE"
# What a model read in a frame from every third second.
_CAPTIONS = "1 tsp vanilla; 225g self raising flour; mix until combined; coat in the flour; fold until combined"
_CAPTIONS += "; top with more choc chips; bake 200c (fan) 7 mins; turn oven down to 170c (fan); bake for 15-16 mins"

if __name__ == "__main__":
    rows = {}
    for name, picture in {"as it is": "null", "1080p": "scale=1080:1920", "control: blurred": "gblur=sigma=6"}.items():
        with TemporaryDirectory() as folder:
            ffmpeg(DATA / "audio/muffins.mp4", "-an", "-vf", picture, Path(folder, "film.mp4"))
            cost = measured("scriptgraph", "transcribe", "film.mp4", "--out", ".", cwd=Path(folder))
            read = next(read_captions([Path(folder, "film.vtt")], Skipped())).speech
        found = [len(read) > len(one) and fuzz.partial_ratio(one, read.lower()) >= 90 for one in _CAPTIONS.split("; ")]
        rows[name] = {"share_of_its_length": cost["seconds"] / _SECONDS, "captions": len(found), "read": sum(found)}
        rows[name]["logos_left"] = sum(fuzz.ratio(word, _LOGO) >= 60 for word in read.split())
    show("On-screen text", rows)
