"""Files inside one folder, and nowhere else. Everything here blocks, so call it on a thread.

A path is resolved, checked, and then opened one step at a time with links refused. A link that is
swapped in after the check therefore makes the call fail, and never leads out.
"""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from earsight.i18n import joined, msg, recalled
from earsight.types import ToolError

MAX_FILE_BYTES = 20_000_000

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Folder:
    def __init__(self, root: Path, mount: str) -> None:
        """`mount` is where commands see it, which makes that a second way to write its paths."""
        self.root = root
        self.mount = mount

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """None if there is no such file."""
        with _explained(path), suppress(FileNotFoundError), self._file(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise ToolError(msg("{path} is over {limit} MB.", path=path, limit=limit // 10**6))
            return file.read(limit)
        return None

    def append(self, path: str, content: bytes) -> None:
        """To a file that exists, durably."""
        with _explained(path), self._file(path, "r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def shorten(self, path: str, content: bytes) -> None:
        """As `replace`. If that fails, as on a full disk, it is done in place."""
        try:
            self.replace(path, content, self.mode(path))
        except ToolError:
            with _explained(path), self._file(path, "r+b") as file:
                file.write(content)
                file.truncate()
                os.fsync(file.fileno())

    def entries(self, path: str) -> list[str] | None:
        """None if it is not a folder. The name of a folder in it ends with a slash."""
        with (
            _explained(path),
            suppress(FileNotFoundError, NotADirectoryError),
            self._opened(self._steps(path)) as folder,
            os.scandir(folder) as found,
        ):
            return sorted(each.name + "/" * each.is_dir(follow_symlinks=False) for each in found)
        return None

    def is_link(self, path: str) -> bool:
        given = Path(path)
        with _explained(path):
            return self.root.joinpath(*self._steps(str(given.parent)), given.name).is_symlink()

    def mode(self, path: str) -> int:
        """Its permissions, or for a new file, those that it should get."""
        with _explained(path), suppress(FileNotFoundError), self._parent(path) as (parent, name):
            return os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode & 0o777
        return 0o600

    def replace(self, path: str, content: bytes | None, mode: int) -> None:
        """Write the whole file, or for None delete it: durably, and all or nothing."""
        with _explained(path), self._parent(path, create=content is not None) as (parent, name):
            if content is None:
                os.unlink(name, dir_fd=parent)
            else:
                _write(parent, name, content, mode)
            os.fsync(parent)

    def prune(self, path: str) -> None:
        """Delete the empty folders that lead to `path`, but for the outermost."""
        with suppress(OSError):
            for folder in Path(path).parents[:-2]:
                with self._parent(str(folder)) as (parent, name):
                    os.rmdir(name, dir_fd=parent)

    def _steps(self, path: str) -> tuple[str, ...]:
        root = Path(os.path.realpath(self.root))
        given = Path(path)
        if given.is_relative_to(self.mount):
            given = given.relative_to(self.mount)
        target = Path(os.path.realpath(root / given))
        if path.startswith("~/") or not target.is_relative_to(root):
            raise ToolError(msg("{path} is outside {mount}.", path=path, mount=self.mount))
        return target.relative_to(root).parts

    @contextmanager
    def _file(self, path: str, mode: str) -> Iterator[IO[bytes]]:
        flags = os.O_NOFOLLOW | os.O_NONBLOCK  # or opening a named pipe would wait for ever
        with (
            self._parent(path) as (parent, name),
            open(name, mode, opener=lambda n, f: os.open(n, f | flags, dir_fd=parent)) as file,
        ):
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise ToolError(msg("{path} is not an ordinary file.", path=path))
            if status.st_nlink > 1:
                raise ToolError(
                    msg("{path} is a hard link, so it may be a file from outside.", path=path)
                )
            yield file

    @contextmanager
    def _parent(self, path: str, create: bool = False) -> Iterator[tuple[int, str]]:
        *steps, name = self._steps(path) or (".",)
        with self._opened(tuple(steps), create) as parent:
            yield parent, name

    @contextmanager
    def _opened(self, steps: tuple[str, ...], create: bool = False) -> Iterator[int]:
        folder = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for step in steps:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(step, 0o700, dir_fd=folder)
                        os.fsync(folder)
                outer, folder = folder, os.open(step, _FOLDER, dir_fd=folder)
                os.close(outer)
            yield folder
        finally:
            os.close(folder)


def _write(parent: int, name: str, content: bytes, mode: int) -> None:
    draft = f".{secrets.token_hex(8)}.part"
    try:
        with open(draft, "xb", opener=lambda n, f: os.open(n, f, 0o600, dir_fd=parent)) as file:
            file.write(content)
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=parent)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolError(joined(": ", [path, recalled(f"{error.strerror}.")]), retry=True) from None
