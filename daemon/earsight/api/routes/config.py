"""The routes that show and change the settings, and which of those a patch may change.

Whatever names a program, a folder, an address or a secret is read once, at start-up. No patch
changes those, so a token cannot be turned into a command, nor into sending the key elsewhere.
"""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from aiohttp import web

from earsight.api.route import BY_OWNER, route
from earsight.api.schemas import ApiError
from earsight.config.load import checked, without_secrets
from earsight.config.settings import Settings
from earsight.events import Bus, SettingsChanged
from earsight.problems import Problems, StartupError

Table = dict[str, Any]
Key = tuple[str, ...]

_LIVE = re.compile(
    r"(listen|camera|voice|budget|privacy|history|tools|tasks\.models)(\..*)?"
    r"|gemini\.(?!token_command).*"
)
_ABSENT = object()

VOICES = (
    "Achernar", "Achird", "Algenib", "Algieba", "Alnilam", "Aoede", "Autonoe", "Callirrhoe",
    "Charon", "Despina", "Enceladus", "Erinome", "Fenrir", "Gacrux", "Iapetus", "Kore", "Laomedeia",
    "Leda", "Orus", "Puck", "Pulcherrima", "Rasalgethi", "Sadachbia", "Sadaltager", "Schedar",
    "Sulafat", "Umbriel", "Vindemiatrix", "Zephyr", "Zubenelgenubi",
)  # fmt: skip
"""Google's prebuilt voices. The file may name any other, since Google adds to them."""


@dataclass
class ConfigApi:
    settings: Settings
    file: Path
    checks: Sequence[Callable[[Settings], object]]
    """Each may block, and raises `StartupError` for what the types alone cannot refuse."""
    bus: Bus
    problems: Problems
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    @route("GET", "/v1/config")
    async def show(self) -> dict[str, Any]:
        """The settings, nested as in the TOML. A secret shows as stars."""
        return without_secrets(self.settings)

    @route("PATCH", "/v1/config")
    async def change(self, body: dict[str, Any], request: web.Request) -> dict[str, Any]:
        """Check, save and apply some settings, all or none. A null restores the default.

        A setting that needs a restart is refused by name: it is changed in the file alone.
        """
        # A client that leaves must not leave the file saved and the daemon unchanged.
        await asyncio.shield(self._apply(body, request[BY_OWNER]))
        return await self.show()

    async def _apply(self, patch: Table, by_owner: bool) -> None:
        async with self._one_at_a_time:
            new = await asyncio.to_thread(self._saved, patch, by_owner)
            old, now = self.settings.model_dump(), new.model_dump()
            changed = [".".join(k) for k, _ in _leaves(patch) if _at(old, k) != _at(now, k)]
            self.settings.adopt(new)
            # Its fix has been tried. If the fault is still there, its part reports it again.
            self.problems.clear_where(lambda problem: any(key in problem.fix for key in changed))
            self.bus.publish(SettingsChanged())

    def _saved(self, patch: Table, by_owner: bool) -> Settings:
        from earsight.config.save import save_settings

        try:
            new, changes = patched(self.settings, patch, by_owner=by_owner)
            for check in self.checks:
                check(new)
        except StartupError as error:
            raise ApiError(400, "invalid_request", str(error)) from None
        try:
            if changes:
                save_settings(self.file, changes)
        except StartupError as error:
            raise ApiError(409, "not_saved", f"Nothing was changed. {error}") from None
        return new


def patched(settings: Settings, patch: Table, *, by_owner: bool) -> tuple[Settings, Table]:
    """The new settings, and for the file, each dotted key's value. Raises `StartupError` too."""
    shown, table = without_secrets(settings), settings.model_dump()
    changed: dict[Key, Any] = {}
    for key, value in _leaves(patch):
        name, current = ".".join(key), _at(shown, key)
        if key[0] in shown and not _LIVE.fullmatch(name):
            if value != current:  # a client may send back all that it was shown, stars included
                message = f"{name} needs a restart: change it in config.toml, and restart earsight."
                raise ApiError(400, "needs_restart", message)
            continue
        if not by_owner and value != current and _is_for_the_owner(key, value):
            raise ApiError(403, "forbidden", f"A paired device may not set {name} to that.")
        if value is not None or current is not _ABSENT or key[0] != "tools":
            _put(table, key, value)
            changed[key] = value
    new = checked(table)
    if (voice := new.gemini.voice) not in (None, settings.gemini.voice, *VOICES):
        raise StartupError(f"gemini.voice: should be one of {', '.join(VOICES)}, not {voice!r}")
    plain = new.model_dump(mode="json")
    return new, {".".join(k): None if v is None else _at(plain, k) for k, v in changed.items()}


def _is_for_the_owner(key: Key, value: object) -> bool:
    """A phone may give no tool more freedom, and have no file loaded as a model."""
    if key[0] == "tools":
        return (key[2:], value) != (("policy",), "deny")
    is_path = isinstance(value, str) and not value.isidentifier()
    return key == ("listen", "wake_word") and is_path


def _leaves(table: Table, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, name))
        elif any("." in step for step in (*above, name)) and above[:1] in ((), ("tools",)):
            raise StartupError(f"{'.'.join((*above, name))}: nest the tables, with no dots")
        else:
            yield (*above, name), value


def _at(table: Table, key: Key) -> Any:
    def step(current: Any, name: str) -> Any:
        return current.get(name, _ABSENT) if isinstance(current, dict) else _ABSENT

    return reduce(step, key, table)


def _put(table: Table, key: Key, value: object) -> None:
    for name in key[:-1]:
        if not isinstance(table := table.setdefault(name, {}), dict):
            raise StartupError(f"{'.'.join(key)}: {name} is not a table")
    if value is None and key[-1] in table:
        del table[key[-1]]
    else:
        table[key[-1]] = value
