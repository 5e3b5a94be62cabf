"""The wish for privacy on disk. It blocks, so call it on a thread.

It has a file of its own, which is small and is overwritten in place, so that it holds when the
database is damaged or the disk is full.
"""

import math
import os
from pathlib import Path

from earsight import clock
from earsight.config.keeping import PrivacySettings
from earsight.privacy.wish import Wish

_SIZE = 64


def read(path: Path) -> Wish:
    """A file that is empty or not understood may have asked for privacy, and so it does."""
    try:
        words = path.read_bytes().split()
        wish = Wish(*map(float, words)) if words else Wish(math.inf)
    except FileNotFoundError:
        return Wish()
    except (OSError, ValueError, TypeError):
        return Wish(math.inf)
    return wish if wish.private_until < 2**33 else Wish(math.inf)


def is_private(path: Path, settings: PrivacySettings) -> bool:
    """For a command that would open a device with no daemon to ask."""
    timeline = clock.read()
    return read(path).by_the_wall(timeline).ends_at(timeline.wall, settings.quiet_hours) is not None


def write(path: Path, wish: Wish) -> None:
    line = f"{wish.private_until} {wish.waived_until} {wish.began_at}".ljust(_SIZE - 1) + "\n"
    is_new = not path.exists()
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
            file.write(line.encode())
            file.truncate()
            os.fsync(file)
    except OSError:
        if is_new and not wish.private_until:  # left empty by a full disk, it would mean private
            path.unlink(missing_ok=True)
        raise
