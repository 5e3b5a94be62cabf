"""Where things are stored: all under `EARSIGHT_HOME`, or else in the XDG folders."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from earsight.problems import StartupError


@dataclass(frozen=True)
class Paths:
    config_dir: Path
    data_dir: Path

    @classmethod
    def from_environment(cls) -> Self:
        if home := os.environ.get("EARSIGHT_HOME"):
            folder = Path(home).expanduser().absolute()
            return cls(folder, folder)
        return cls(
            platformdirs.user_config_path("earsight"), platformdirs.user_data_path("earsight")
        )

    @property
    def config(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def environment(self) -> Path:
        return self.config_dir / "environment"

    @property
    def skills(self) -> Path:
        return self.config_dir / "skills"

    @property
    def token(self) -> Path:
        return self.data_dir / "token"

    @property
    def address(self) -> Path:
        """Holds the URL of the running daemon, which locks it for as long as it runs."""
        return self.data_dir / "address"

    @property
    def certificate(self) -> Path:
        return self.data_dir / "https.pem"

    @property
    def database(self) -> Path:
        return self.data_dir / "earsight.db"

    @property
    def privacy(self) -> Path:
        return self.data_dir / "privacy"

    @property
    def spool(self) -> Path:
        """Audio that waits to be transcribed."""
        return self.data_dir / "spool"

    @property
    def workspace(self) -> Path:
        return self.data_dir / "workspace"


def bundled(name: str) -> Path:
    """A top-level folder of the project: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    packed = package / "bundled" / name
    return packed if packed.is_dir() else package.parents[1] / name


@contextmanager
def claimed(paths: Paths) -> Iterator[None]:
    """The kernel holds the lock, so a crash cannot leave a stale one."""
    try:
        paths.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = open(paths.address, "a", opener=private_opener)  # noqa: SIM115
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
        with open(paths.token, "a+", encoding="utf-8-sig", opener=private_opener) as file:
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


def private_opener(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)
