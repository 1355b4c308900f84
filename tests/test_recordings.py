"""Recordings as people have them. All are synthetic: beeps where only the time matters, and else a synthetic voice."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import vtt, write
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from scriptgraph import induce
from scriptgraph.cli import input_files
from scriptgraph.errors import ScriptgraphError
from scriptgraph.inputs.captions import read_captions
from scriptgraph.inputs.files import Skipped
from scriptgraph.inputs.media import is_recording
from scriptgraph.inputs.speech import transcription, whisper
from scriptgraph.inputs.speech.screen import read_screen
from scriptgraph.inputs.speech.sound import RATE, Unplayable, choose_track, pieces
from scriptgraph.inputs.speech.subtitle_tracks import embedded_subtitles
from scriptgraph.params import load_params
from scriptgraph.storage import hub
from scriptgraph.storage.cache import Cache
from scriptgraph.workspace import layout
from scriptgraph.workspace.recordings import mend_links, with_first_ids

pytestmark = pytest.mark.skipif(
    not (shutil.which("ffmpeg") and shutil.which("espeak-ng")), reason="needs ffmpeg and espeak-ng"
)
BEEPS = "-f lavfi -i aevalsrc=0.5*sin(3000*t)*between(mod(t\\,4)\\,1\\,1.5):d=8:s=48000"  # at 1 and 5 seconds
FILM = "-f lavfi -i color=s=64x64:r=25:d={}"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(name, options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *options.split(), name], check=True)
    return Path(name)


def spoken(name, *lines, voice="en-us", pause=1):
    text = f'<break time="{pause}s"/>'.join(lines)
    subprocess.run(["espeak-ng", "-v", voice, "-s", "135", "-m", "-w", name, text], check=True)
    return Path(name)


def beeps(path):
    times = np.concatenate([start + np.flatnonzero(np.abs(sound) > 3000) / RATE for start, sound in pieces(path)])
    return times[np.diff(times, prepend=-9) > 1].tolist()


@pytest.mark.parametrize(
    ("name", "options", "times"),
    [
        ("late.mkv", f"{FILM.format(16)} -itsoffset 7 {BEEPS}", [8, 12]),
        ("late.ts", f"{FILM.format(12)} -itsoffset 3 {BEEPS}", [4, 8]),
        ("clock.ts", f"{FILM.format(8)} {BEEPS} -output_ts_offset 5000", [1, 5]),
        ("gap.webm", f"{BEEPS} -af asetpts=PTS+6*gte(T\\,3)/TB", [1, 11]),
        ("hours.mka", f"{BEEPS} -af asetpts=PTS+9000*gte(T\\,3)/TB -c:a flac", [1, 9005]),
        ("inverted.flac", f"{BEEPS} -af pan=stereo|c0=c0|c1=-0.9*c0", [1, 5]),
        ("one side.wav", f"{BEEPS} -af pan=stereo|c0=0*c0|c1=c0", [1, 5]),
        ("surround.ac3", f"{BEEPS} -af pan=5.1|FC=c0", [1, 5]),
        *(
            (f"plain.{suffix}", f"{FILM.format(8)} {BEEPS} -ar 44100", [1, 5])
            for suffix in ("avi", "wmv", "flv", "vob", "nut")
        ),
    ],
)
def test_times_are_the_players(name, options, times):
    assert is_recording(path := made(name, options))
    assert beeps(path) == pytest.approx(times, abs=0.3)


@pytest.mark.parametrize("suffix", ["mp3", "aac", "ts", "ogg"])
@pytest.mark.parametrize("second", ["", "-ar 32000 -ac 2"])
def test_time_goes_on_through_joined_files(suffix, second):
    parts = (
        made(f"1.{suffix}", f"{BEEPS} -metadata title=One"),
        made(f"2.{suffix}", f"{BEEPS} {second} -metadata title=Two"),
    )
    (joined := Path(f"joined.{suffix}")).write_bytes(b"".join(part.read_bytes() for part in parts))
    assert beeps(joined) == pytest.approx([1, 5, 9, 13], abs=0.4)


def test_damage_is_reported_after_the_sound_that_is_left():
    data = bytearray(made("whole.m4a", BEEPS).read_bytes())
    data[len(data) // 4 : len(data) // 3] = np.random.default_rng(0).bytes(len(data) // 3 - len(data) // 4)
    Path("torn.m4a").write_bytes(data)
    found = pieces(Path("torn.m4a"))
    assert len(next(found)[1]) > 7 * RATE
    with pytest.raises(Unplayable, match="damaged"):
        next(found)


def test_source_code_is_no_recording_and_unmerged_parts_are_one_video():
    write(Path("in/app.ts"), "export const G = 1;\n")
    write(Path("in/list.m3u8"), "#EXTM3U\n")
    made("in/Tea [-6tnn1G1dRg].f137.mp4", FILM.format(8))
    sound = made("in/Tea [-6tnn1G1dRg].f251-drc.webm", BEEPS)
    (video,) = read_captions([Path("in")], Skipped())
    assert (video.video_id, video.title, video.media) == ("-6tnn1G1dRg", "Tea", str(sound))


def test_the_track_with_a_voice_is_taken_and_named():
    voice = spoken("voice.wav", "Open the valve slowly, and wait until the water has run out.")
    tracks = f"-f lavfi -i sine=90:d=5 -i {voice} -map 0 -map 1 -map 1"
    assert choose_track(made("a.mkv", tracks)) == (1, "took sound track 2 of 3, since the default has no voice")
    flagged = made("b.mkv", f"{tracks} -disposition:a:0 0 -disposition:a:2 default")
    assert choose_track(flagged) == (2, "took sound track 3 of 3, the default")


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mov_text"), ("a.mkv", "ass"), ("a.webm", "webvtt")])
def test_embedded_subtitles_are_the_english_ones_and_never_a_cameras_readings(name, codec):
    for file, lines in {
        "en": ["Stir, then <i>wait</i>", "Pour\nit"],
        "de": ["Umrühren"],
        "gps": ["F/2.8 12.5m 48.1374"],
    }.items():
        write(Path(f"{file}.vtt"), vtt(lines))
    options = (
        f"{BEEPS} -i de.vtt -i en.vtt -map 0 -map 1 -map 2 -metadata:s:s:0 language=deu -metadata:s:s:1 language=eng"
    )
    cues = embedded_subtitles(made(name, f"{options} -c:s {codec}"), False)
    assert [(round(cue.start), round(cue.end), cue.text) for cue in cues] == [
        (0, 4, "Stir, then wait"),
        (5, 9, "Pour it"),
    ]
    assert embedded_subtitles(made(f"b{name}", f"{BEEPS} -i gps.vtt -c:s {codec}"), False) == ()


def transcribed(params, *files):
    speech = params.speech.model_copy(update={"model": "openai/whisper-base"})
    with ThreadPoolExecutor(1) as executor:
        return list(transcription.transcribe(files, speech, Cache(), executor))


@pytest.mark.slow
def test_far_remarks_a_repeated_pattern_and_a_foreign_greeting(params):
    apart = spoken("apart.wav", "Open the window.", "Now paint the wall.", "Then wash the floor.", pause=12)
    places = "first second third fourth fifth sixth seventh last".split()
    pattern = spoken("pattern.wav", *(f"Now put the {place} plate on the table." for place in places))
    spoken("1.wav", "Guten Tag, liebe Freunde, und herzlich willkommen in meiner kleinen Werkstatt.", voice="de")
    spoken("2.wav", "First, open the window.", "Now paint the wall with a brush.", "Then wash the floor with water.")
    far, repeated, greeted = transcribed(
        params, apart, pattern, made("both.wav", "-i 1.wav -i 2.wav -lavfi concat=v=0:a=1")
    )
    assert [cue.start for cue in far.cues] == pytest.approx([0, 13.5, 27], abs=2)
    assert all(cue.end - cue.start < 4 for cue in far.cues)
    assert all(place in str(repeated.cues) for place in ("first", "third", "seventh", "last"))
    assert all(word in str(greeted.cues) for word in ("window", "wall", "floor"))


def test_a_loop_is_told_from_true_speech_by_its_pace():
    def segment(seconds):
        return SimpleNamespace(
            words="a" * 40, start=0, end=seconds, compression_ratio=5, avg_logprob=0, no_speech_prob=0
        )

    assert [whisper._is_invented(segment(seconds)) for seconds in (2, 20)] == [True, False]


@pytest.mark.slow
def test_text_on_the_picture_is_read_without_its_logo_and_is_marked(params, monkeypatch):
    steps = ["Melt the butter", "Add 2 eggs", "Add 3 apples", "Bake for 20 minutes"]
    for number, text in enumerate(["", *steps]):
        draw = ImageDraw.Draw(picture := Image.new("RGB", (960, 540), (40 * number, 90, 60)))
        draw.text((740, 20), "Oven Corner", font=ImageFont.load_default(30))
        draw.text((200, 400), text, font=ImageFont.load_default(48))
        picture.save(f"{number}.png")
    film = made("in/cake.mp4", "-framerate 1/3 -i %d.png -r 10 -pix_fmt yuv420p")
    input_files.transcribe([Path("in")], Path("out"), load_params(None, {"speech.model": "openai/whisper-base"}))
    (video,) = input_files.read([Path("out")])
    assert [(round(start), round(end), text) for start, end, text in video["cues"]] == [
        (3 * at, 3 * at + 3, text) for at, text in enumerate(steps, 1)
    ]
    assert induce("Bake a Cake", "out", steps, out="cake").audit("out")[0].on_screen
    assert "(read on screen in cake at 0:03)" in Path("cake/bake-a-cake.md").read_text()
    monkeypatch.setattr(transcription, "find_spec", lambda _: None)
    assert "install the `ocr` extra" in transcribed(params, film)[0].fault


def test_rings_are_no_text_but_a_short_word_is():
    rings = Image.new("RGB", (320, 180), "silver")
    ImageDraw.Draw(rings).ellipse((90, 60, 150, 120), outline="black", width=9)
    ImageDraw.Draw(rings).arc((155, 60, 215, 120), 40, 320, "black", width=9)
    rings.filter(ImageFilter.GaussianBlur(3)).save("0.png")
    word = Image.new("RGB", (320, 180), "silver")
    ImageDraw.Draw(word).text((90, 60), "Mix", "black", font=ImageFont.load_default(48))
    word.save("1.png")
    film = made("sink.mp4", "-framerate 1/2 -i %d.png -r 4 -pix_fmt yuv420p")
    assert [cue.text for cue in read_screen(film)] == ["Mix"]


@pytest.mark.slow
def test_transcribe_fails_until_some_recording_has_speech():
    params = load_params(None, {"speech.model": "openai/whisper-base"})
    made("in/beeps.wav", BEEPS)
    for _ in range(2):  # the second time, its empty captions are there already
        with pytest.raises(ScriptgraphError, match="in: no speech in any of the recordings"):
            input_files.transcribe([Path("in")], Path("out"), params)
    spoken("in/talk.wav", "Now pour the water into the pot.")
    input_files.transcribe([Path("in")], Path("out"), params)
    assert "water" in Path("out/talk.vtt").read_text()


def test_transcribe_stops_at_a_link_that_leads_nowhere(params):
    write(Path("in/a.wav"), "")
    Path("in/b.wav").symlink_to("gone.wav")
    with pytest.raises(ScriptgraphError, match=r"b.wav: this link leads nowhere"):
        input_files.transcribe([Path("in")], Path("out"), params)


@pytest.mark.slow
def test_a_newer_checkpoint_is_converted_and_a_gpu_that_fails_gives_way(tmp_path, monkeypatch, caplog):
    folder = shutil.copytree(hub.fetch("openai/whisper-base").folder, tmp_path / "newer", copy_function=os.symlink)
    older = folder / "preprocessor_config.json"
    (folder / "processor_config.json").unlink(missing_ok=True)  # it would be a link into the hub's cache
    write(folder / "processor_config.json", json.dumps({"feature_extractor": json.loads(older.read_text())}))
    older.unlink()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    assert whisper._model(str(folder), "main", "auto").model.device == "cpu"
    assert "so it runs on the CPU" in caplog.text
    assert json.loads(next(tmp_path.rglob("preprocessor_config.json")).read_text())["feature_size"] == 80
    assert os.environ["USE_HUB_KERNELS"] == "NO"
    with pytest.raises(ScriptgraphError, match="Set `device`"):
        whisper._model(str(folder), "main", "cuda")


def test_a_second_copy_of_the_weights_is_not_downloaded():
    files = ["model.safetensors", "model-00001-of-00002.safetensors", "model.fp32-00001-of-00002.safetensors"]
    assert [any(fnmatch(file, pattern) for pattern in hub._FILES) for file in files] == [True, True, False]


def ids_by_file():
    videos = with_first_ids(list(read_captions([layout.MEDIA, layout.INBOX], Skipped(), side_by_side=True)))
    return {Path(video.source).read_text(): video.video_id for video in videos}


def test_a_recording_keeps_its_id_and_its_link_wherever_it_goes(tmp_path, caplog):
    home = write(tmp_path / "home/films/shelf/tea.mp4", "linked")
    layout.MEDIA.mkdir(parents=True)
    (layout.MEDIA / "tea.mp4").symlink_to(home)
    write(layout.INBOX / "a.mp4", "first")
    assert ids_by_file() == {"linked": "tea", "first": "a"}

    (layout.INBOX / "new").mkdir()
    (layout.INBOX / "a.mp4").rename(layout.INBOX / "new/b.mov")
    write(layout.INBOX / "a.mp4", "second")
    home.rename(moved := home.parents[1] / "green tea.mp4")
    mend_links()
    for _ in range(2):
        assert ids_by_file() == {"linked": "tea", "first": "a", "second": "data/inbox/a.mp4"}

    (tmp_path / "far").mkdir()
    moved.rename(tmp_path / "far/x.mp4")
    mend_links([tmp_path / "home"])
    assert "--moved-to" in caplog.text
    mend_links([tmp_path / "far"])
    assert ids_by_file()["linked"] == "tea"
