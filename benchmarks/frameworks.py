"""earsight beside Pipecat, LiveKit, ADK and the plain SDK loop, all in the same two minutes.

Each is a process of its own, with its own fake, and hears the same track: half a minute of
hiss, six questions that each draw a call and a reply, and hiss again.
"""

import asyncio
import os
import statistics
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import platformdirs
import soundfile

from benchmarks.rig import Figure, cpu_s, fake_gemini, family, rss_mib
from tests.fakes.glasses import now
from tests.fakes.live import KEY, FakeLive
from tests.fakes.pulse import Pulse
from tests.support import media
from tests.support.installed import COMMAND
from tests.support.wearer import until

PEERS = {
    "plain": ["google-genai==3.12.0"],
    "pipecat": ["pipecat-ai[google,silero]==1.15.0"],
    "livekit": ["livekit-agents[images]==1.8.10", "livekit-plugins-google==1.8.9"],
    "adk": ["google-adk==2.17.1"],
}
ENVIRONMENTS = platformdirs.user_cache_path("earsight-benchmarks")
IDLE_FROM_S, TALK_FROM_S, TURN_S, TURNS, END_S = 8, 38, 8, 6, 100
QUESTION = "What am I looking at, and please add it to my list."


@dataclass
class Run:
    gemini: FakeLive
    pid: int
    start_s: float
    trips: list = field(default_factory=list)
    marks: list = field(default_factory=list)

    def mark(self):
        self.marks.append((now(), cpu_s(self.pid), self.gemini.bytes_received))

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
    layers = [cv2.resize(rng.normal(0, 25, (w * 3 // 4, w, 3)), (640, 480)) for w in (4, 20, 160)]
    scene = (128 + sum(layers)).clip(0, 255).astype(np.uint8)
    cv2.imwrite(str(folder / "frame.jpg"), scene, [cv2.IMWRITE_JPEG_QUALITY, 75])
    (folder / "frame.rgb").write_bytes(scene.tobytes())
    (folder / "frame.rgba").write_bytes(cv2.cvtColor(scene, cv2.COLOR_BGR2RGBA).tobytes())


@asynccontextmanager
async def started(argv, folder, env=()):
    """A client is ready when it has sent its setup, or, being earsight, has begun to listen."""
    folder.mkdir()
    async with FakeLive(folder) as gemini:
        gemini.frame_gap_s = 0.3  # the peers leave no margin on the second
        clean = {
            **{name: os.environ[name] for name in ("PATH", "HOME")},
            **gemini.environment,
            "GOOGLE_API_KEY": KEY,
            "GOOGLE_GENAI_API_VERSION": "v1beta",
            "BENCH_MEDIA": str(folder.parent),
            "EARSIGHT_HOME": str(folder),
            "OTEL_SDK_DISABLED": "true",
            "HF_HUB_OFFLINE": "1",
            **dict(env),
        }
        began, address = now(), folder / "address"
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(argv, env=clean, stdout=log, stderr=log)
        try:
            await until(lambda: gemini.connects or (address.exists() and address.read_text()))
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
    return [rss_mib(member) for member in family(run.pid)]


async def run():
    here = Path(__file__).with_name("peers")
    commands = {name: [install(name), "-B", here / f"{name}_peer.py"] for name in PEERS}
    async with fake_gemini() as (folder, _), AsyncExitStack() as stack:
        make_media(folder)
        ours = [COMMAND, "run", "--set", "control.port=0", "--camera", f"file:{folder}/frame.jpg"]
        on_files = ["--mic", f"file:{folder}/track.wav", "--speaker", f"file:{folder}/out.wav"]
        commands["earsight"] = [*ours, *on_files]
        starts = {name: [] for name in commands}
        for attempt in range(5):
            for name in ("pipecat", "earsight"):
                async with started(commands[name], folder / f"{name}-{attempt}") as one:
                    starts[name].append(one.start_s)

        pulse = stack.enter_context(Pulse())
        pulse.add_speaker("speaker")
        mic = pulse.add_mic("mic")
        commands["host"] = [*ours, "--mic", "host:mic", "--speaker", "host:speaker"]
        runs, lives = {}, {}
        for name, argv in commands.items():
            runs[name] = await stack.enter_async_context(started(argv, folder / name, pulse.env))
            lives[name] = asyncio.create_task(live_through(runs[name]))
        mic.play(folder / "track.wav")
        memory = dict(zip(lives, await asyncio.gather(*lives.values()), strict=True))
    assert all(len(run.trips) >= 3 * TURNS for run in runs.values()), "a client missed calls"
    return report(runs, memory, starts)


def report(runs, memory, starts):
    def ratio(name, measure, ours, peers, at_most, unit):
        best = min(peers, key=lambda peer: measure(runs[peer]))
        values = ", ".join(f"{n} {measure(runs[n]):.3g}" for n in dict.fromkeys([ours, *PEERS]))
        value = measure(runs[ours]) / measure(runs[best])
        return Figure(name, value, f"of {best}'s", at_most, f"({values} {unit})")

    idle, talking = partial(Run.cpu_percent, span=0), partial(Run.cpu_percent, span=1)
    figures = []
    for ours, devices in (("earsight", "files"), ("host", "PyAudio")):
        children = f"(of which children {sum(memory[ours][1:]):.0f})"
        figures += [
            ratio(f"CPU asleep, on {devices}", idle, ours, PEERS, 0.5, "%"),
            ratio(f"CPU in conversation, on {devices}", talking, ours, ["pipecat"], 0.5, "%"),
            Figure(
                f"Memory asleep afterwards, on {devices}", sum(memory[ours]), "MiB", 130, children
            ),
        ]
    theirs = ", ".join(f"{name} {sum(memory[name]):.0f}" for name in PEERS)
    figures.append(
        Figure(
            "Memory of the leanest peer",
            min(sum(memory[n]) for n in PEERS),
            "MiB",
            note=f"({theirs})",
        )
    )
    for name, start_s in starts.items():
        runs[name].start_s = statistics.median(start_s or [runs[name].start_s])
    trip = lambda run: statistics.median(run.trips) * 1000  # noqa: E731
    upload = lambda run: (run.mb_a_minute(0) + run.mb_a_minute(1)) / 2  # noqa: E731
    return [
        *figures,
        ratio("A tool's round trip", trip, "earsight", ["livekit"], 0.5, "ms"),
        ratio("Start to ready", lambda run: run.start_s, "earsight", ["pipecat"], 1, "s"),
        ratio("Upload, half idle and half talking", upload, "earsight", PEERS, None, "MB/min"),
    ]
