"""The data folder: private to its user, and used by one earsight at a time."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earsight.config.paths import Paths
from earsight.problems import StartupError


@contextmanager
def claimed(paths: Paths) -> Iterator[None]:
    """The kernel holds the lock, so a crash cannot leave a stale one."""
    try:
        paths.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = open(paths.address, "a", opener=_private)  # noqa: SIM115
    except OSError as error:
        raise StartupError(f"cannot use {paths.data_dir}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"another earsight is using {paths.data_dir}") from None
        lock.truncate(0)
        _address_link(paths).unlink(missing_ok=True)
        yield


def publish_address(paths: Paths, address: str) -> None:
    """On a full disk it becomes the target of a link, which is short enough to need no block."""
    try:
        paths.address.write_text(address)
    except OSError:
        _address_link(paths).symlink_to(address)


def running_address(paths: Paths) -> str | None:
    """The daemon's URL. One that a dead daemon left is ignored: that port may be anyone's now."""
    try:
        with paths.address.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                link = _address_link(paths)  # as a `Path`, its target would lose a slash
                return file.read().strip() or os.readlink(link)  # noqa: PTH115
    except (FileNotFoundError, NotADirectoryError):
        pass
    return None


def token(paths: Paths) -> str:
    """The control endpoint's token, which is made on first use."""
    try:
        with open(paths.token, "a+", encoding="utf-8-sig", opener=_private) as file:
            os.fchmod(file.fileno(), 0o600)
            file.seek(0)
            known = file.read().strip()
        if not known:
            paths.token.write_text(known := secrets.token_urlsafe(32))
    except (OSError, UnicodeDecodeError) as error:
        raise StartupError(f"cannot use {paths.token}: {error}") from None
    return known


def _address_link(paths: Paths) -> Path:
    return paths.address.with_suffix(".link")


def _private(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)
