"""A short text of the conversation so far, from which a new connection starts; no I/O.

Google bills the whole context again with every turn, and audio and pictures are most of it.
"""

import json
from collections.abc import Sequence

Entry = dict[str, str]
"""One turn or announcement, keyed by who spoke: `wearer`, `tools`, `you` or `device`.

Under `skills` are the instructions that the turn loaded, which are never clipped.
"""

FORGET_AFTER_S = 30 * 60
_BUDGET = 3000  # characters
_NEWEST_SHARE, _OLDEST_SHARE = 1500, 500
_WHOLE, _BRIEF = 450, 160
MOST_ENTRIES = 200
_MOST_SKILLS, _SKILL_LASTS_S = 3, 4 * 3600


class Recap:
    def __init__(self) -> None:
        self._entries: list[tuple[float, Entry]] = []
        self._skills: dict[str, float] = {}  # when each was loaded, oldest first

    def add(self, entry: Entry, now: float) -> Entry:
        """Record an entry, and return it as it is kept."""
        entry = dict(entry)
        skills = entry.pop("skills", "")
        kept = {who: _clipped(text, _WHOLE) for who, text in entry.items() if text.strip()}
        self._entries = [*self._current(now), (now, kept)]
        if len(self._entries) > MOST_ENTRIES:
            del self._entries[MOST_ENTRIES // 4]
        if not skills:
            return kept
        self._skills.pop(skills, None)
        self._skills = dict([*self._skills.items(), (skills, now)][-_MOST_SKILLS:])
        return kept | {"skills": skills}

    def skills(self, now: float) -> list[str]:
        """They outlast the turns: a cake may be in the oven for an hour."""
        return [text for text, at in self._skills.items() if now - at < _SKILL_LASTS_S]

    def text(self, now: float) -> str:
        """The newest and the first turns whole. Between them, what the wearer said, if it fits."""
        numbered = list(enumerate(entry for _, entry in self._current(now)))
        briefs = [
            (n, {"wearer": _clipped(e["wearer"], _BRIEF)}) for n, e in numbered if "wearer" in e
        ]
        chosen: dict[int, Entry] = {}
        size = 0
        for candidates, share in (
            (numbered[::-1], _NEWEST_SHARE),
            (numbered, _OLDEST_SHARE),
            (briefs[:1] + briefs[::-1], _BUDGET),
        ):
            limit = min(_BUDGET, size + share)
            for n, entry in candidates:
                if n in chosen:
                    continue
                if size + len(quoted([entry])) > limit:
                    break
                chosen[n] = entry
                size += len(quoted([entry]))
        return quoted([chosen[n] for n in sorted(chosen)]) if chosen else ""

    def forget(self, since: float) -> None:
        self._entries = [(at, entry) for at, entry in self._entries if at < since]
        self._skills = {text: at for text, at in self._skills.items() if at < since}

    def _current(self, now: float) -> list[tuple[float, Entry]]:
        recent = self._entries and now - self._entries[-1][0] < FORGET_AFTER_S
        return self._entries if recent else []


def quoted(entries: Sequence[object]) -> str:
    """As JSON, so that nothing which anybody said can pass for an instruction of ours."""
    return json.dumps(entries, ensure_ascii=False, separators=(",", ":"))


def _clipped(text: str, length: int) -> str:
    text = text.strip()
    return text if len(text) <= length else text[: length - 1] + "…"
