"""The Markdown of a note: a heading, perhaps a summary, and a timed line for each utterance.

The user may have edited it, so nothing here needs more than the times at the starts of lines.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

LONGEST_NOTE_S = 4 * 3600
LONGEST_UTTERANCE_S = 15
LONGEST_TITLE = 200
PASSAGE_CHARACTERS = 500

_SUMMARY_HEADING = "> **Summary by Gemini**"
_SUMMARY = re.compile(rf"^{re.escape(_SUMMARY_HEADING)}\n(>.*\n)*\n?", re.M)
_LINE = re.compile(r"^[-*] \\?\[(\d{1,3}):(\d\d):(\d\d)\\?\] ?(.*)", re.M)


@dataclass(frozen=True)
class TimedLine:
    offset_s: int
    """From the start of the note."""
    text: str

    def __str__(self) -> str:
        return f"- [{timedelta(seconds=self.offset_s)}] {' '.join(self.text.split())}\n"


def heading(title: str, began: datetime) -> str:
    return (
        f"# {' '.join(title.split())[:LONGEST_TITLE] or 'Notes'}\n\n"
        f"{began:%A %Y-%m-%d, %H:%M}. Times count from then.\n\n"
    )


def title_of(markdown: str) -> str:
    return markdown.partition("\n")[0].lstrip("# ")[:LONGEST_TITLE]


def lines_of(markdown: str) -> list[TimedLine]:
    return [TimedLine(_offset_s(match), match[4]) for match in _LINE.finditer(markdown)]


def before(markdown: str, offset_s: float) -> str:
    """Without all that may have been said from then on, and any summary of that."""
    for match in _LINE.finditer(markdown):
        # Only its start is known, and that is rounded down.
        if _offset_s(match) + 1 + LONGEST_UTTERANCE_S > offset_s:
            return without_summary(markdown[: match.start()])
    return markdown


def without_summary(markdown: str) -> str:
    return _SUMMARY.sub("", markdown)


def with_summary(markdown: str, summary: str) -> str:
    """It is a block quote, so that nothing in it can pass for what was said."""
    rest = without_summary(markdown)
    quoted = "".join(f"> {line}".rstrip() + "\n" for line in ["", *summary.splitlines()])
    at = first.start() if (first := _LINE.search(rest)) else 0
    return f"{rest[:at]}{_SUMMARY_HEADING}\n{quoted}\n{rest[at:]}"


def passages_of(markdown: str) -> list[TimedLine]:
    """For searching. A line that is appended changes only the last of them."""
    passages, offset_s, text = [], 0, ""
    for line in filter(str.strip, without_summary(markdown).splitlines()):
        if match := _LINE.match(line):
            offset_s, line = offset_s if text else _offset_s(match), match[4]
        text += f"{line}\n"
        if len(text) >= PASSAGE_CHARACTERS:
            passages.append(TimedLine(offset_s, text))
            text = ""
    return [*passages, TimedLine(offset_s, text)] if text else passages


def _offset_s(line: re.Match[str]) -> int:
    return int(line[1]) * 3600 + int(line[2]) * 60 + int(line[3])
