"""A private PulseAudio whose microphones and speakers are null sinks.

    with Pulse() as pulse:
        mic, speaker = pulse.add_mic("mic"), pulse.add_speaker("speaker")
        # start the product with `pulse.env` in its environment, and host:mic and host:speaker
        with speaker.recording() as heard:
            mic.play("question.wav").wait()
            ... heard() is the 24 kHz s16le that has been played so far

A microphone with nothing playing gives zeros: set `devices.mic_gated` for a long test.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


class Pulse:
    programs = ("pulseaudio", "pactl")

    def __enter__(self):
        if not all(map(shutil.which, self.programs)):
            pytest.skip(f"needs {', '.join(self.programs)}")
        with ExitStack() as self._cleanup:
            # Not under pytest's folder, whose path can be too long for a socket.
            self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
            (self.folder / "client.conf").write_text("autospawn = no\n")
            self.env = {
                "PULSE_SERVER": f"unix:{self.folder}/socket",
                "PULSE_CLIENTCONFIG": f"{self.folder}/client.conf",
                "PULSE_COOKIE": f"{self.folder}/cookie",
            }
            self.start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def start(self):
        """Start the server, with no devices. It can be started again after `stop`."""
        protocol = f"module-native-protocol-unix auth-anonymous=1 socket={self.folder}/socket"
        own = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self.folder))
        self._server = self.spawn(
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("--realtime=no", "--high-priority=no", "--disable-shm=yes", "-L", protocol),
            env=own,
        )
        deadline = time.monotonic() + 30
        while self.spawn("pactl", "info").wait():
            assert self._server.poll() is None and time.monotonic() < deadline, "no PulseAudio"
            time.sleep(0.05)

    def stop(self):
        _end(self._server)

    def spawn(self, *argv, env=(), stdout=subprocess.DEVNULL):
        process = subprocess.Popen(
            argv, env=os.environ | self.env | dict(env), stdout=stdout, stderr=subprocess.DEVNULL
        )
        self._cleanup.callback(_end, process)
        return process

    def pactl(self, *arguments):
        return subprocess.check_output(
            ["pactl", *arguments], env=os.environ | self.env, text=True, timeout=30
        ).strip()

    @contextmanager
    def recorders_opened(self):
        """Gives a function that counts the recording streams since the start, however brief."""
        with tempfile.NamedTemporaryFile(dir=self.folder) as file:
            self.spawn("pactl", "subscribe", stdout=file, env={"LC_ALL": "C"})
            events = Path(file.name).read_text
            while not events():
                self.pactl("info")  # a client that comes and goes is an event
            yield lambda: events().count("'new' on source-output")

    def add_speaker(self, name):
        return Speaker(self, name, [self._add_sink(name)])

    def add_mic(self, name, description="Microphone", rate=48_000):
        """A real source, not a monitor, which hears what is played into it."""
        sink = self._add_sink(f"into_{name}", rate)
        source = self.pactl(
            *("load-module", "module-remap-source", f"master=into_{name}.monitor"),
            *(f"source_name={name}", f"source_properties=\"device.description='{description}'\""),
        )
        return Mic(self, name, [source, sink])

    def _add_sink(self, name, rate=48_000):
        # Without `norewinds` it renders two seconds at a time, and a new stream waits that long.
        return self.pactl(
            "load-module", "module-null-sink", f"sink_name={name}", f"rate={rate}", "norewinds=1"
        )


def in_environment(monkeypatch, kind=Pulse):
    """The body of a fixture: a server that this process, and its children, will use."""
    with kind() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@dataclass
class _Device:
    pulse: Pulse
    name: str
    modules: list[str]

    def unplug(self):
        for module in self.modules:
            self.pulse.pactl("unload-module", module)


class Mic(_Device):
    def play(self, path):
        """Start a sound file playing into the microphone, and return the player's process."""
        return self.pulse.spawn("paplay", f"--device=into_{self.name}", "--latency-msec=100", path)


class Speaker(_Device):
    @contextmanager
    def recording(self, rate=24_000):
        """Gives a function that returns all the s16le mono sound since the start."""
        with tempfile.NamedTemporaryFile(dir=self.pulse.folder) as file:
            recorder = self.pulse.spawn(
                *("parec", f"--device={self.name}.monitor", "--latency-msec=20"),
                *("--format=s16le", "--channels=1", f"--rate={rate}"),
                stdout=file,
            )
            heard = Path(file.name).read_bytes
            while not heard():
                assert recorder.poll() is None, "parec ended"
                time.sleep(0.02)
            try:
                yield heard
            finally:
                _end(recorder)


def _end(process):
    process.kill()
    process.wait()
