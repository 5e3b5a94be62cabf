"""Running a program inside bubblewrap. There is no other way to run one."""

import asyncio
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from earsight.config.tools import ShellSettings
from earsight.i18n import msg

WORKSPACE = "/workspace"
MAX_PRINTED_BYTES = 10_000_000
KEPT_BYTES = 128_000
"""Of what it prints: well over what a result holds."""
MAX_FILE_BYTES = 1_000_000_000
MAX_PROCESSES = 256
SCRATCH_BYTES = 64_000_000

_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64")
# What programs need to start, to tell the time, and to find and trust a host. Not /etc/ssl/private.
_ETC = (
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/hosts",
    "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
)  # fmt: skip


@dataclass(frozen=True)
class SandboxCommand:
    argv: Sequence[str]
    network: bool = False
    mounts: Mapping[str, Path] = field(default_factory=dict)
    """Read-only folders, by where they appear."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Finished:
    status: int
    printed: str
    limit: str = ""
    """The limit that ended it, if one did."""


class Sandbox:
    def __init__(self, settings: ShellSettings, workspace: Path) -> None:
        self._settings = settings
        self._workspace = workspace
        self._works = False

    def fault(self) -> str | None:
        """Why nothing can run. It blocks while it tries the sandbox, until that has once worked."""
        if self._works:
            return None
        if not shutil.which("bwrap"):
            return msg("bubblewrap is not installed")
        probe = SandboxCommand(["true"])
        try:
            tried = subprocess.run(
                self._argv(probe, ["--dir", WORKSPACE]),
                env=self._environment(probe),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=20,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return msg("bubblewrap does not start ({error})", error=type(error).__name__)
        self._works = tried.returncode == 0
        complaint = " ".join(tried.stderr.decode(errors="replace").split())[:200]
        return (
            None if self._works else msg("bubblewrap does not work here ({error})", error=complaint)
        )

    def has(self, program: str) -> bool:
        """A link into a folder that is not mounted would dangle inside, so it does not count."""
        found = shutil.which(program, path=self._path)
        mounted = [each.resolve() for each in (*map(Path, _SYSTEM), *self._settings.programs)]
        return found is not None and any(map(Path(found).resolve().is_relative_to, mounted))

    async def run(self, command: SandboxCommand) -> Finished:
        process = await asyncio.create_subprocess_exec(
            *self._argv(command, ["--bind", str(self._workspace), WORKSPACE]),
            env=self._environment(command),  # not --setenv, which any user could read in `ps`
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert process.stdout
        kept, total, limit = b"", 0, ""
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                while total <= MAX_PRINTED_BYTES and (chunk := await process.stdout.read(65536)):
                    kept += chunk[: KEPT_BYTES - len(kept)]
                    total += len(chunk)
                if total > MAX_PRINTED_BYTES:
                    limit = f"{MAX_PRINTED_BYTES // 10**6} MB of output"
                else:
                    await process.wait()
        except TimeoutError:
            limit = f"{self._settings.timeout_s:g} seconds"
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):  # its whole process namespace dies with it
                    os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
        return Finished(await process.wait(), kept.decode(errors="replace"), limit)

    @property
    def _path(self) -> str:
        return os.pathsep.join((*map(str, self._settings.programs), *_PATH))

    def _environment(self, command: SandboxCommand) -> dict[str, str]:
        # HOME is not the workspace, where the model could leave a start-up file for a program.
        own = {"PATH": self._path, "HOME": "/tmp", "LANG": "C.UTF-8"}
        zone = {"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}
        return {**command.variables, **own, **zone}

    def _argv(self, command: SandboxCommand, workspace_mount: Sequence[str]) -> list[str]:
        argv = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--unshare-user"]
        argv += ["--disable-userns", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        argv += ["--share-net"] * command.network
        argv += ["--proc", "/proc", "--dev", "/dev"]
        for scratch in "/tmp", "/dev/shm":
            argv += ["--size", str(SCRATCH_BYTES), "--tmpfs", scratch]
        for path in (*_SYSTEM, *_ETC, *map(str, self._settings.programs)):
            argv += ["--ro-bind-try", path, path]
        for inside, outside in command.mounts.items():
            argv += ["--ro-bind", str(outside), inside]
        argv += [*workspace_mount, "--chdir", WORKSPACE]
        argv += ["--remount-ro", "/dev", "--remount-ro", "/"]
        # It yields to the audio, and is the first to go when memory runs out. The limit is on
        # data, not address space, of which Node and Go reserve far more than they use.
        argv += ["--", "nice", "choom", "-n", "1000", "--", "prlimit", "--core=0"]
        argv += [f"--data={self._settings.memory_mb << 20}", f"--fsize={MAX_FILE_BYTES}"]
        return [*argv, f"--nproc={MAX_PROCESSES}", "--", *command.argv]
