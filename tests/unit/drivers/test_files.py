import asyncio
import subprocess
import wave

import numpy as np
import pytest
import soundfile

from earsight.devices import catalog
from earsight.types import NoPicture
from earsight_drivers.sound import Converter, read_audio
from earsight_drivers.types import BadDevice
from tests.fakes.cameras import level_of, picture
from tests.support.devices import listening, running, seconds_of, tone, until


def ffmpeg(source, *arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *arguments], check=True)


def frames_of(path):
    with wave.open(str(path)) as file:
        assert file.getparams()[:3] == (1, 2, 24_000)
        return file.readframes(file.getnframes())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("8k.wav", "-ar 8000 -c:a pcm_u8"),
        ("float.wav", "-ar 96000 -ac 2 -c:a pcm_f32le"),
        ("stereo.flac", "-ac 2"),
        ("variable.mp3", "-q:a 4 -write_xing 0"),
        ("piped.flac", "-seekable 0"),
        ("a.opus", ""),
        ("-voice: memo.m4a", "-ac 2"),
        ("misnamed.raw", "-f wav"),
    ],
)
def test_any_common_sound_file_is_read(tmp_path, name, options, capfd):
    ffmpeg("sine=500:duration=1", *options.split(), tmp_path / name)
    assert seconds_of(500, read_audio(tmp_path / name), 16_000) == pytest.approx(1, abs=0.05)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["long.wav", "long.m4a"])
def test_sound_over_the_limit_is_refused(tmp_path, name):
    ffmpeg("sine=500:duration=3", tmp_path / name)
    with pytest.raises(BadDevice, match="limit of 2 seconds"):
        read_audio(tmp_path / name, longest_s=2)


def test_a_wav_with_no_sound_is_refused(tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 16_000)
    with pytest.raises(BadDevice, match="holds no sound"):
        read_audio(tmp_path / "empty.wav")


def test_a_sound_cards_own_format_is_converted_block_by_block():
    to_card, from_card = Converter((24_000, 1), (44_100, 2)), Converter((44_100, 2), (16_000, 1))
    heard = b"".join(from_card(to_card(tone(500, 0.02, 24_000))) for _ in range(50))
    assert seconds_of(500, heard, 16_000) == pytest.approx(1, abs=0.07)


@pytest.mark.fast_clock
async def test_a_file_mic_starts_when_first_read_plays_once_and_then_is_quiet(tmp_path):
    speech = tone(500, 2, 16_000)
    soundfile.write(tmp_path / "in.wav", np.frombuffer(speech, "<i2"), 16_000)
    async with running(mic=f"file:{tmp_path}/in.wav") as rig:
        await asyncio.sleep(10)
        async with listening(rig.mic) as heard:
            await asyncio.sleep(1)
            assert len(heard) == pytest.approx(32_000, abs=1100)
            await asyncio.sleep(60)
        assert heard == speech.ljust(len(heard), b"\0") and not rig.said


@pytest.mark.fast_clock
async def test_a_file_speaker_is_always_valid_and_holds_only_what_was_played(tmp_path):
    path, first, second = tmp_path / "out.wav", tone(500, 2, 24_000), tone(900, 1, 24_000)
    for _ in ("a new file", "an earlier recording"):
        async with running(speaker=f"file:{path}") as rig:
            assert frames_of(path) == b""
            rig.speaker.write(first)
            await asyncio.sleep(0.55)
            assert frames_of(path) == first[:24_000]
            rig.speaker.flush()
            await asyncio.sleep(5)
            rig.speaker.write(second)
            await asyncio.sleep(0.25)
        assert frames_of(path) == first[:26_400] + second[:12_000]
    assert path.stat().st_mode & 0o077 == 0


def test_a_file_speaker_overwrites_nothing_but_a_recording(tmp_path):
    (tmp_path / "notes").write_text("precious")
    with pytest.raises(BadDevice, match="not an earlier recording"):
        catalog.device("speaker", f"file:{tmp_path}/notes")
    assert (tmp_path / "notes").read_text() == "precious"


async def levels_at(camera, *waits):
    levels = []
    async with running(camera=camera) as rig:
        for seconds in waits:
            await asyncio.sleep(seconds)
            levels.append(level_of((await rig.frames.capture()).data))
    return levels


@pytest.mark.fast_clock
async def test_a_folder_shows_one_image_a_second_in_natural_order(tmp_path):
    for number, kind in [(1, "JPEG"), (2, "PNG"), (10, "WEBP")]:
        (tmp_path / f"shot{number}.{kind}").write_bytes(picture(number * 20, kind=kind))
    (tmp_path / "._shot1.jpg").write_text("left by a Mac")
    (tmp_path / "notes.txt").write_text("not a picture")
    levels = await levels_at(f"file:{tmp_path}", 0.1, 1, 1, 100)
    assert levels == pytest.approx([20, 40, 200, 200], abs=2)


@pytest.mark.fast_clock
@pytest.mark.parametrize("name", ["clip.mp4", "clip.webm", "clip.avi"])
async def test_a_video_plays_in_real_time_and_its_last_picture_stays(tmp_path, name):
    ffmpeg("color=s=64x48:r=10:d=20,format=gray,geq=10*T", "-pix_fmt", "yuv420p", tmp_path / name)
    assert await levels_at(f"file:{tmp_path / name}", 0, 2, 10, 100, 1) == pytest.approx(
        [0, 20, 120, 199, 199], abs=5
    )


@pytest.mark.fast_clock
async def test_an_image_is_read_anew_and_missed_when_it_is_gone(tmp_path):
    path = tmp_path / "view"
    path.write_bytes(picture(50))
    async with running(camera=f"file:{path}") as rig:
        await asyncio.sleep(2)
        path.unlink()
        with pytest.raises(NoPicture):
            await rig.frames.capture()
        assert "No such file" in rig.problems()["camera"]
        path.write_bytes(picture(90))
        await until(lambda: not rig.problems())
        assert (await rig.frames.capture()).data == picture(90)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_an_image_that_is_cut_short_is_refused_at_the_start(tmp_path, kind):
    (tmp_path / "view.jpg").write_bytes(picture(size=(640, 480), kind=kind)[:900])
    with pytest.raises(BadDevice, match=r"cut short|damaged"):
        catalog.device("camera", f"file:{tmp_path}/view.jpg")
