"""Boots a root file system's own systemd in namespaces, apart from this machine's init."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.scenarios.hosts.debian import run

MASKED = (
    *("systemd-sysctl", "systemd-binfmt", "systemd-modules-load", "systemd-timesyncd"),
    *("systemd-udevd", "systemd-random-seed", "systemd-remount-fs", "systemd-pstore"),
    *("console-getty", "getty-static", "getty@", "fstrim.timer", "e2scrub_all.timer"),
    *("e2scrub_reap", "sys-kernel-debug.mount", "sys-kernel-tracing.mount"),
    *("sys-kernel-config.mount", "proc-sys-fs-binfmt_misc.automount"),
)
"""These would touch the kernel, a disk or a console, which are this machine's."""

BOOT = """
set -eu
root=$1
mount -t overlay overlay -o "lowerdir=$root,upperdir=changes,workdir=work" merged
cd merged
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
# Bubblewrap needs a /proc that is wholly visible, and sets a limit of its own user namespace.
mkdir -p .whole/proc .old
chmod 700 .whole
mount -t proc proc .whole/proc
mount --bind .whole/proc/sys/user proc/sys/user
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
pivot_root . .old
umount --lazy /.old
exec env -i container=other setpriv --bounding-set \
    -sys_time,-sys_module,-sys_boot,-sys_rawio,-syslog,-audit_control,-audit_read,-audit_write \
    /lib/systemd/systemd
"""
ENTER = """
echo $$ >"$1/cgroup.procs" &&
exec unshare --mount --pid --fork --kill-child --uts --ipc --net --cgroup sh -c "$2" boot "$3"
"""


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it took too long"
        time.sleep(0.5)
    return result


class Container:
    """What it changes is kept in `folder` from boot to boot, and the root stays as it is."""

    def __init__(self, root, folder):
        self._root, self._folder = root, folder
        for name in "changes", "work", "merged":
            (folder / name).mkdir()
        (units := folder / "changes/etc/systemd/system").mkdir(parents=True)
        for unit in MASKED:
            (units / (unit if "." in unit else f"{unit}.service")).symlink_to("/dev/null")

    @contextmanager
    def booted(self):
        with _new_cgroup() as cgroup:
            argv = ("sh", "-c", ENTER, "enter", cgroup, BOOT, self._root)
            outer = subprocess.Popen(argv, cwd=self._folder, stdin=subprocess.DEVNULL)
            try:
                self._init = int(until(lambda: _children_of(outer)))
                until(self._is_up)
                yield
                os.kill(self._init, signal.SIGRTMIN + 4)  # power off
                outer.wait(120)
            finally:
                outer.kill()
                outer.wait()

    def as_root(self, script):
        return run("nsenter", "--all", "--target", self._init, "env", "-i", "sh", "-c", script)

    def logged_in(self, user, script):
        """In a login session of its own, which ends with the script."""
        service = ("systemd-run", "--quiet", "--wait", "--pipe", "--collect")
        login = ("su", "--login", user, "--command", script)
        return run("nsenter", "--all", "--target", self._init, *service, *login, input="")

    def _is_up(self):
        # Before the pivot, a command would find this machine's programs and sockets.
        if Path(f"/proc/{self._init}/comm").read_text() != "systemd\n":
            return False
        return self.as_root("systemctl is-system-running || true") in ("running", "degraded")


def _children_of(process):
    assert process.poll() is None, "the container did not start"
    found = subprocess.run(["pgrep", "--parent", str(process.pid)], capture_output=True)
    return found.stdout


@contextmanager
def _new_cgroup():
    mount = run("findmnt", "--noheadings", "--first-only", "--types=cgroup2", "--output=TARGET")
    ours = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
    (cgroup := Path(mount, ours, f"earsight-test-{os.getpid()}")).mkdir()
    try:
        yield cgroup
    finally:
        until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
        for folder, _, _ in os.walk(cgroup, topdown=False):
            Path(folder).rmdir()
