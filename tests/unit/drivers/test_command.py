import asyncio
import shlex
from pathlib import Path

import pytest

from earsight.devices import catalog
from earsight.types import NoPicture
from tests.fakes.cameras import picture
from tests.support.devices import listening, now, running, tone, until


def script(text):
    return f"command:sh -c {shlex.quote(text)}"


def alive(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


async def test_a_mic_loses_nothing_to_odd_writes_or_cancelled_reads(tmp_path):
    speech = tone(500, 0.5, 16_000)
    (tmp_path / "in").write_bytes(speech)
    device = catalog.device("mic", script(f"dd if={tmp_path}/in bs=333; sleep 100"))
    heard = b""
    async with device.connect() as parts:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(parts.mic.read(10), 0.1)
        while len(heard) < len(speech):
            heard += await parts.mic.read(1 / 16_000)
            assert len(heard) % 2 == 0
    assert heard == speech


async def test_a_mic_that_outruns_real_time_is_held_back():
    began = now()
    async with running(mic="command:cat /dev/urandom") as rig, listening(rig.mic) as heard:
        await until(lambda: len(heard) > 16_000)
        assert len(heard) / 32_000 < (now() - began) * 1.1 + 0.2


async def test_a_mic_that_ends_says_why_without_its_secrets_and_is_run_again(tmp_path):
    flag = tmp_path / "fixed"
    command = script(f'test -e {flag} && exec cat /dev/urandom; echo "no $0 for u" >&2; exit 3')
    async with running(mic=f"{command} --token=hunter2") as rig, listening(rig.mic):
        await until(rig.problems)
        assert rig.problems()["mic"] == "sh ended with status 3: no ...=... for u."
        flag.touch()
        await until(lambda: not rig.problems())
        assert len(rig.said) == 1


async def test_stopping_ends_a_stubborn_program_and_its_children(tmp_path):
    pids = tmp_path / "pids"
    async with running(mic=script(f"trap '' TERM; sleep 100 & echo $$ $! > {pids}; wait")):
        await until(lambda: pids.exists() and pids.read_text())
    parent, child = pids.read_text().split()
    await until(lambda: not Path(f"/proc/{parent}").exists() and not alive(child), 20)


async def test_a_speaker_gets_exactly_what_is_written(tmp_path):
    out, reply = tmp_path / "out", tone(500, 0.2, 24_000)
    async with running(speaker=script(f"cat > {out}")) as rig:
        await rig.speaker.wait_until_back()
        assert rig.speaker.lead_s <= 0.06
        rig.speaker.write(reply)
        await until(lambda: out.exists() and out.read_bytes() == reply)


async def test_a_speaker_that_hangs_stays_away_until_it_takes_sound(tmp_path):
    flag = tmp_path / "fixed"
    async with running(speaker=script(f"test -e {flag} && exec cat; sleep 100")) as rig:
        await rig.speaker.wait_until_back()
        rig.speaker.write(tone(500, 0.1, 24_000))
        await until(rig.problems)
        await asyncio.sleep(1)
        assert rig.speaker.away and "stopped taking sound" in rig.problems()["speaker"]
        flag.touch()
        await until(lambda: not rig.speaker.away and not rig.problems())


async def test_a_camera_runs_without_a_shell_and_declares_its_delay(tmp_path):
    path = tmp_path / "a $HOME; b.jpg"
    path.write_bytes(picture())
    async with catalog.device("camera", f"command:cat '{path}'").connect() as parts:
        began = now()
        frame = await parts.camera.capture()
        assert frame.data == picture()
        assert began <= frame.captured_at <= frame.captured_at + parts.camera.delay_s <= now()


@pytest.mark.parametrize(
    ("command", "cause"),
    [("false", "status 1"), ("echo hello", "not a picture"), ("cat /dev/zero", "over 30 MB")],
)
async def test_a_camera_that_gives_no_picture_is_a_problem(command, cause):
    async with running(camera=f"command:{command}") as rig:
        with pytest.raises(NoPicture):
            await rig.frames.capture()
        assert cause in rig.problems()["camera"]
