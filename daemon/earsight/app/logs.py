"""Logs to standard error: with the time for a terminal, with a priority for journald."""

import logging
import os
import sys

_PRIORITY = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITY.get(record.levelno, 3)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def set_up_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _JournalFormatter()
        if _stderr_is_journal()
        else logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")
    )
    # The level is ours alone. At lower ones, libraries log headers and frames, secrets included.
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    for package in ("earsight", "earsight_drivers"):
        logging.getLogger(package).setLevel(level.upper())


def _stderr_is_journal() -> bool:
    """A terminal that systemd started inherits the variable, so the stream itself is compared."""
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
