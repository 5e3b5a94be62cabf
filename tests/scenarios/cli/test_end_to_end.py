"""The main job, through the installed command, real PyAudio and the real SDK."""

import asyncio

import cv2
import numpy as np
import soundfile

from tests.fakes.pulse import Pulse
from tests.support import media
from tests.support.installed import daemon
from tests.support.media import resemblance
from tests.support.shared import recording
from tests.support.wearer import until

REPLY = "That is a window, and I have put glass cleaner on your list."


async def test_a_spoken_question_about_the_view_is_answered_aloud(gemini, home, tmp_path):
    question = media.read(recording("media/speech/arctic-aew-a0003.wav"))
    wake_word = media.read(recording("media/wake/okay_nabu-2.wav"))
    scene = np.concatenate([media.silence(1.5), wake_word, question])
    soundfile.write(tmp_path / "scene.wav", scene, media.RATE)
    reply = media.speech(REPLY, 24_000)

    async def script(turn):
        await turn.call("add_to_list", {"list": "shopping", "item": "glass cleaner"})
        await turn.say(REPLY, pcm=reply.tobytes())

    gemini.otherwise = script
    with Pulse() as pulse:
        mic, speaker = pulse.add_mic("mic"), pulse.add_speaker("speaker")
        arguments = [
            *("--mic", "host:mic", "--speaker", "host:speaker", "--set", "devices.mic_gated=true"),
            *("--camera", f"file:{recording('media/video/glasses-window.mp4')}"),
        ]
        async with daemon(home, *arguments, env=pulse.env) as client:
            with speaker.recording() as heard:
                mic.play(tmp_path / "scene.wav")
                await until(lambda: gemini.turns and gemini.turns[-1].billed)
                await asyncio.sleep(1.5)
                played = heard()
            assert await client.items("shopping") == ["glass cleaner"]
            assert await client.problems() == {}
    sent = b"".join(turn.audio for turn in gemini.turns)
    (frame,) = gemini.turns[0].frames
    assert cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_COLOR).shape == (480, 640, 3)
    # A busy machine may make the sound server skip, so the halves are matched apart.
    assert max(resemblance(sent, half, 16_000) for half in np.array_split(question, 2)) > 0.8
    assert max(resemblance(played, third, 24_000) for third in np.array_split(reply, 3)) > 0.8
