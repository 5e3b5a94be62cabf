"""earsight beside Pipecat, LiveKit, ADK and the plain SDK loop, all in the same two minutes.

Each is a process of its own, with its own fake, and hears the same track: half a minute of
hiss, six questions that each draw a call and a reply, and hiss again. CPU and memory include
its children, such as the worker that checks whose voice it is.
"""

import asyncio
import os
import statistics
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path

import cv2
import numpy as np
import platformdirs
import soundfile

from benchmarks.rig import Figure, fake_gemini, family, family_cpu_s, rss_mib
from earsight.config.settings import OfflineSettings
from earsight.worker.models import SPEAKER
from tests.fakes.glasses import now
from tests.fakes.live import KEY, FakeLive
from tests.fakes.pulse import Pulse
from tests.support import media
from tests.support.installed import COMMAND
from tests.support.wearer import addressed, until

PEERS = {
    "plain": ["google-genai==3.12.0"],
    "pipecat": ["pipecat-ai[google,silero]==1.15.0"],
    "livekit": ["livekit-agents[images]==1.8.10", "livekit-plugins-google==1.8.9"],
    "adk": ["google-adk==2.17.1"],
}
ENVIRONMENTS = platformdirs.user_cache_path("earsight-benchmarks")
IDLE_FROM_S, TALK_FROM_S, TURN_S, TURNS, END_S = 8, 38, 8, 6, 115
QUESTION = "What am I looking at, and please add it to my list."
INHERITED = "PATH", "HOME", "XDG_CACHE_HOME", "HF_HOME"  # the last three say where the models are


@dataclass
class Run:
    gemini: FakeLive
    pid: int
    start_s: float
    trips: list = field(default_factory=list)
    marks: list = field(default_factory=list)
    mib: float = 0

    def mark(self):
        self.marks.append((now(), family_cpu_s(self.pid), self.gemini.bytes_received))

    def cpu_percent(self, span):
        (t0, cpu0, _), (t1, cpu1, _) = self.marks[span : span + 2]
        return 100 * (cpu1 - cpu0) / (t1 - t0)

    def mb_a_minute(self, span):
        (t0, _, sent0), (t1, _, sent1) = self.marks[span : span + 2]
        return (sent1 - sent0) / (t1 - t0) * 60 / 1e6


def install(name):
    python = ENVIRONMENTS / name / "bin/python"
    stamp = ENVIRONMENTS / name / "installed"
    if not stamp.exists() or stamp.read_text() != str(PEERS[name]):
        print(f"Installing {name} into {python.parents[1]}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS[name]], check=True)
        stamp.write_text(str(PEERS[name]))
    return python


def make_media(folder):
    rng = np.random.default_rng(0)
    track = rng.normal(0, 40, (END_S + 20) * media.RATE)
    sounds = [(TALK_FROM_S + TURN_S * turn + 1.2, QUESTION) for turn in range(TURNS)]
    for at, words in [(TALK_FROM_S + 0.2, "Okay Nabu"), *sounds]:
        start, samples = int(at * media.RATE), media.speech(words)
        track[start : start + len(samples)] += samples
    (folder / "track.pcm").write_bytes(track.astype("<i2").tobytes())
    soundfile.write(folder / "track.wav", track.astype("<i2"), media.RATE)
    soundfile.write(folder / "call.wav", addressed(QUESTION), media.RATE)
    layers = [cv2.resize(rng.normal(0, 25, (w * 3 // 4, w, 3)), (640, 480)) for w in (4, 20, 160)]
    scene = (128 + sum(layers)).clip(0, 255).astype(np.uint8)
    cv2.imwrite(str(folder / "frame.jpg"), scene, [cv2.IMWRITE_JPEG_QUALITY, 75])
    (folder / "frame.rgb").write_bytes(scene.tobytes())
    (folder / "frame.rgba").write_bytes(cv2.cvtColor(scene, cv2.COLOR_BGR2RGBA).tobytes())


@asynccontextmanager
async def started(argv, folder, env=()):
    """A client is ready when it has sent its setup, or, being earsight, reads its microphone."""
    folder.mkdir()
    async with FakeLive(folder) as gemini:
        gemini.frame_gap_s = 0.3  # the peers leave no margin on the second
        clean = {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            **gemini.environment,
            "GOOGLE_API_KEY": KEY,
            "GOOGLE_GENAI_API_VERSION": "v1beta",
            "BENCH_MEDIA": str(folder.parent),
            "EARSIGHT_HOME": str(folder),
            "OTEL_SDK_DISABLED": "true",
            "HF_HUB_OFFLINE": "1",
            **dict(env),
        }
        began = now()
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(argv, env=clean, stdout=log, stderr=log)
        try:
            await until(lambda: gemini.connects or " listening\n" in (folder / "log").read_text())
            yield Run(gemini, process.pid, now() - began)
            assert process.poll() is None, (folder / "log").read_text()
        finally:
            process.terminate()
            await asyncio.sleep(0.5)
            process.kill()
            process.wait()
        assert gemini.refusals == [], (argv, gemini.refusals)


async def live_through(run):
    async def script(turn):
        await turn.think()
        for number in range(3):
            item = f"item {len(run.gemini.turns)}.{number}"
            await (await turn.start_call("add_to_list", {"list": "shopping", "item": item}))[1]
            run.trips.append(turn.round_trip_s)
            await asyncio.sleep(0.05)
        await turn.say(
            "It is on the list.", pcm=media.speech("It is on the list now.", 24_000).tobytes()
        )

    run.gemini.otherwise, began = script, now()
    for at in (IDLE_FROM_S, TALK_FROM_S, TALK_FROM_S + TURN_S * TURNS, END_S):
        await asyncio.sleep(began + at - now())
        run.mark()
    run.mib = sum(map(rss_mib, family(run.pid)))


async def run():
    here = Path(__file__).with_name("peers")
    commands = {name: [install(name), "-B", here / f"{name}_peer.py"] for name in PEERS}
    assert SPEAKER.find(OfflineSettings()), "for the voice check, run: earsight models"
    async with fake_gemini() as (folder, _), AsyncExitStack() as stack:
        make_media(folder)
        ours = [COMMAND, "run", "--set", "control.port=0", "--camera", f"file:{folder}/frame.jpg"]
        ours += ["--set", "log_level=debug"]
        on_files = ["--mic", f"file:{folder}/track.wav", "--speaker", f"file:{folder}/out.wav"]
        commands["earsight"] = [*ours, *on_files]
        starts = {name: [] for name in commands}
        for attempt in range(5):
            async with started(commands["pipecat"], folder / f"pipecat-{attempt}") as one:
                starts["pipecat"].append(one.start_s)
            at_once = [*commands["earsight"], "--mic", f"file:{folder}/call.wav"]
            async with started(at_once, folder / f"earsight-{attempt}") as one:
                starts["earsight"].append(one.start_s)
                await until(lambda: one.gemini.turns)  # the file's first sound is the wake word

        pulse = stack.enter_context(Pulse())
        pulse.add_speaker("speaker")
        mic = pulse.add_mic("mic")
        commands["host"] = [*ours, "--mic", "host:mic", "--speaker", "host:speaker"]
        runs, lives = {}, {}
        for name, argv in commands.items():
            runs[name] = await stack.enter_async_context(started(argv, folder / name, pulse.env))
            lives[name] = asyncio.create_task(live_through(runs[name]))
        mic.play(folder / "track.wav")
        await asyncio.gather(*lives.values())
    assert all(len(run.trips) >= 3 * TURNS for run in runs.values()), "a client missed calls"
    return report(runs, starts)


def report(runs, starts):
    def ratio(name, measure, ours, peers, at_most, unit):
        best = min(peers, key=lambda peer: measure(runs[peer]))
        values = ", ".join(f"{n} {measure(runs[n]):.3g}" for n in dict.fromkeys([ours, *PEERS]))
        value = measure(runs[ours]) / measure(runs[best])
        return Figure(name, value, f"of {best}'s", at_most, f"({values} {unit})")

    idle, talking = partial(Run.cpu_percent, span=0), partial(Run.cpu_percent, span=1)
    memory, figures = attrgetter("mib"), []
    for ours, devices in (("earsight", "files"), ("host", "PyAudio")):
        figures += [
            ratio(f"CPU asleep, on {devices}", idle, ours, ["livekit"], 0.25, "%"),
            ratio(f"CPU in conversation, on {devices}", talking, ours, ["pipecat"], 0.25, "%"),
            ratio(f"Memory asleep, on {devices}", memory, ours, ["pipecat"], 0.5, "MiB"),
        ]
    for name, start_s in starts.items():
        runs[name].start_s = statistics.median(start_s or [runs[name].start_s])
    trip = lambda run: statistics.median(run.trips) * 1000  # noqa: E731
    upload = lambda run: (run.mb_a_minute(0) + run.mb_a_minute(1)) / 2  # noqa: E731
    return [
        *figures,
        ratio("A tool's round trip", trip, "earsight", ["livekit"], 0.5, "ms"),
        ratio("Start to listening", lambda run: run.start_s, "earsight", ["pipecat"], 0.5, "s"),
        ratio("Upload, half idle and half talking", upload, "earsight", PEERS, None, "MB/min"),
    ]
