"""`earsight run`"""

import asyncio
import gc
import logging
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NoReturn

from earsight.app.logs import set_up_logging
from earsight.cli import options, page
from earsight.cli.console import Console
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.devices import health
from earsight.events import Bus, Event, Problem, ProblemCleared
from earsight.problems import Problems
from earsight.worker import footprint
from earsight_drivers import sound_server
from earsight_drivers.types import Device, DeviceError

_STDIN = 0
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

TRY_S = 5

log = logging.getLogger(__name__)

NOTICE_S = 8
"""Time for the announcement, if the speaker still works."""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_settings(parser)
    options.add_devices(parser)


def main(args: Namespace) -> None:
    for number in _STOP_SIGNALS:  # start-up takes seconds on a Pi, and may be stopped too
        signal.signal(number, lambda *_: sys.exit(0))
    paths = Paths.from_environment()
    settings = options.settings_from(args, paths)
    set_up_logging(settings.log_level)
    footprint.share_one_heap()
    # The loop waits this long for a busy thread, at every system call.
    sys.setswitchinterval(0.0005)
    gc.disable()  # imports make no garbage, and collecting it is a fifth of the start
    try:
        again = asyncio.run(_serve(settings, paths, args.config))
    finally:
        gc.unfreeze()  # or native libraries would report their objects as leaked
    if again:
        exec_again()


def is_interactive() -> bool:
    """Nobody reads what a service prints, and at boot its microphone may merely be late."""
    return "NOTIFY_SOCKET" not in os.environ


async def needs_the_page(settings: Settings, paths: Paths, chosen: Mapping[str, Device]) -> bool:
    """A device or a sound server that the user has named is waited for instead."""
    devices = settings.devices
    named = devices.glasses != "none" or devices.mic or devices.speaker
    if named or "PULSE_SERVER" in os.environ or not is_interactive():
        return False
    from earsight.privacy import state

    if state.is_private(paths.privacy, settings.privacy):  # to try the microphone is to open it
        return False
    try:
        async with asyncio.timeout(TRY_S), chosen["mic"].connect():
            return False
    except (DeviceError, TimeoutError):
        return not await _has_a_speaker()


async def print_link(paths: Paths) -> None:
    invitation = await asyncio.to_thread(page.invite, paths, remote=False)
    print("Waiting for the page, which lends earsight a browser's microphone and speaker.")
    print(page.in_words(invitation))
    print("For a phone, run: earsight phone", flush=True)


class RestartWhenStuck:
    def __init__(self, daemon: asyncio.Task[object]) -> None:
        self._daemon = daemon
        self._reports = 0
        self.due = False

    def on_event(self, event: Event) -> None:
        match event:
            case Problem(part=health.STUCK_PART) if (
                is_interactive()
            ):  # else the watchdog sees to it
                self._reports += 1
                self._daemon.get_loop().call_later(NOTICE_S, self._stop)
            case ProblemCleared(part=health.STUCK_PART):
                self._reports -= 1

    def _stop(self) -> None:
        if self._reports and not self._daemon.cancelling():
            self.due = True
            self._daemon.cancel()


def watch_threads(stopped: list[asyncio.Future[Exception | None]], bus: Bus) -> None:
    """For threads from before the daemon began to watch its own."""
    watcher = health.StuckThreads(Problems(bus), lambda _: None)
    for ended in stopped:
        watcher.expect(ended)


def exec_again() -> NoReturn:
    """This ends every thread, and keeps the process id and the terminal."""
    log.warning("restarting, since a driver is stuck")
    sys.stdout.flush()
    # A native library may hold its device open, and need not have marked it close-on-exec.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    # Not `execv`: a thread may have hung with C's environment steered at one sound device.
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ)


async def _serve(settings: Settings, paths: Paths, config_file: Path | None) -> bool:
    """Return whether to start again."""
    from earsight.devices.manager import choose_devices

    chosen = choose_devices(settings.devices)  # before the slow imports, to refuse a typo at once

    from earsight.app.daemon import daemon
    from earsight_drivers import keyboard, threads

    task = asyncio.current_task()
    assert task
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    bus = Bus()
    console = Console(settings.listen, sys.stdout)
    watched = bus.subscribed(console.show) if sys.stdout.isatty() else nullcontext()
    restart = RestartWhenStuck(task)
    with (
        watched,
        bus.subscribed(footprint.shrink_on_sleep),
        bus.subscribed(restart.on_event),
        suppress(asyncio.CancelledError),
    ):
        probes: list[asyncio.Future[Exception | None]] = []
        threads.on_stop.set(probes.append)
        if await needs_the_page(settings, paths, chosen):
            settings.devices.glasses = "phone"
            chosen = choose_devices(settings.devices)
        else:  # a try of the microphone that hung holds PortAudio's lock
            watch_threads(probes, bus)
        has_keys = sys.stdout.isatty() and keyboard.is_in_foreground(_STDIN)
        if has_keys:
            chosen = {**chosen, "keys": keyboard.Keyboard(_STDIN)}
        async with daemon(settings, paths, chosen, bus, config_file):
            gc.freeze()  # a full collection would otherwise walk every import, and stall playback
            gc.enable()
            if settings.devices.glasses == "phone" and is_interactive():
                await print_link(paths)
            if sys.stdout.isatty():
                console.greet(keyboard.HELP if has_keys else "")
            await asyncio.Future()
    return restart.due


async def _has_a_speaker() -> bool:
    """On a sound server, where a microphone that is plugged in later will be seen."""
    try:
        return bool(await sound_server.endpoints(sound_server.PLAYBACK))
    except DeviceError:
        return False
