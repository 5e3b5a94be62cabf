"""`earsight run`"""

import asyncio
import gc
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from pathlib import Path

from earsight import footprint
from earsight.cli import no_sound, options
from earsight.cli.console import Console
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.logs import set_up_logging

_STDIN = 0
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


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
        from earsight.cli.restart import exec_again

        exec_again()


async def _serve(settings: Settings, paths: Paths, config_file: Path | None) -> bool:
    """Return whether to start again."""
    from earsight.devices import choose_devices

    chosen = choose_devices(settings.devices)  # before the slow imports, to refuse a typo at once

    from earsight.app.daemon import daemon
    from earsight.cli.restart import RestartWhenStuck, watch_threads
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
        if await no_sound.needs_the_page(settings, paths, chosen):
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
            if settings.devices.glasses == "phone" and no_sound.is_attended():
                await no_sound.print_link(paths)
            if sys.stdout.isatty():
                console.greet(keyboard.HELP if has_keys else "")
            await asyncio.Future()
    return restart.due
