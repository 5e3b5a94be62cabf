"""The state and the live transcript, for a terminal. Nothing of it reaches the log."""

from pathlib import Path
from typing import TextIO

from earsight import events
from earsight.cli.output import printable
from earsight.config.settings import ListenSettings

_NAMES = {"wearer": "you", "model": "gemini", "device": "earsight"}


class Console:
    def __init__(self, settings: ListenSettings, out: TextIO) -> None:
        self._settings = settings
        self._out = out
        self._speaker: str | None = None  # whose line is still open
        self._private = False

    def greet(self, keys: str) -> None:
        wake_word = Path(self._settings.wake_word).stem.replace("_", " ").title()
        how = {"wake": f'Say "{wake_word}", and ask.', "open": "Just ask.", "push": "Tap, and ask."}
        if self._private:
            self._line("[private] End it with: earsight private off. Ctrl-C stops.")
        else:
            self._line(f"[asleep] {how[self._settings.mode]} Ctrl-C stops.")
        if keys:
            self._line(keys)

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.StateChanged):
            self._private = event.state is events.State.PRIVATE
        match event:
            case events.StateChanged() if not (
                self._speaker == "model" and event.state is events.State.SPEAKING
            ):
                self._line(f"[{event.state}]")
            case events.Transcript():
                self._words(event)
            case events.ToolCalled():
                self._line(f"{'tool':>8}: {event.name} {event.arguments} -> {event.outcome}")
            case events.TextShown():
                self._line(f"{'shown':>8}: {event.text}")
            case events.Source():
                self._line(f"{'source':>8}: {event.title} {event.url}")

    def _words(self, transcript: events.Transcript) -> None:
        text = transcript.text
        if transcript.speaker != self._speaker or transcript.speaker == "device":
            self._end_line()
            text = f"{_NAMES[transcript.speaker]:>8}: {text.lstrip()}"
        self._speaker = transcript.speaker
        print(printable(text), end="", file=self._out, flush=True)

    def _line(self, text: str) -> None:
        self._end_line()
        print(printable(text), file=self._out, flush=True)

    def _end_line(self) -> None:
        if self._speaker:
            self._speaker = None
            print(file=self._out)
