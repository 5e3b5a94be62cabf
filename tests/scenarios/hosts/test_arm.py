"""The installed package on an emulated Cortex-A53 with 512 MB, as in a Pi Zero 2 W. Opt-in."""

import json
import shutil
import subprocess
import sys

import pytest

from earsight.config.settings import OfflineSettings
from earsight.worker.models import MEANING, RECOGNITION
from tests.scenarios.hosts import debian
from tests.scenarios.hosts.debian import run
from tests.support import media
from tests.support.wearer import addressed

PACKAGES = ("linux-image-cloud-arm64", "busybox-static", "dash", "coreutils", "libc-bin")
SPOKEN = {"question": "What is this?", "command": "Set a timer for five minutes."}

# The packages were only unpacked, so this does the little of their set-up that is needed.
BOOT = """#!/bin/busybox sh
for module in /modules/*; do busybox insmod $module; done
busybox mount -t devtmpfs dev /dev
busybox mount -t ext4 /dev/vda /root
busybox mkdir -p /root/dev /root/proc /root/sys
busybox mount -t devtmpfs dev /root/dev
busybox mount -t proc proc /root/proc
busybox mount -t sysfs sys /root/sys
busybox ip link set lo up
echo root:x:0:0::/root:/bin/sh >/root/etc/passwd
export PATH=/usr/local/bin:/usr/bin:/bin:/sbin HOME=/root LANG=C.UTF-8
busybox chroot /root sh -c 'ldconfig; cd /opt; python3 -u -m tests.scenarios.hosts.arm_guest'
busybox poweroff -f
"""


def make_initramfs(root, version, folder):
    for name in "bin", "dev", "root", "modules":
        (folder / name).mkdir(parents=True)
    shutil.copy(root / "bin/busybox", folder / "bin")
    (folder / "init").write_text(BOOT)
    (folder / "init").chmod(0o755)
    run("depmod", "--basedir", root, version)
    wanted = ("--all", "virtio_mmio", "virtio_blk")
    lines = run("modprobe", "-d", root, "-S", version, "--show-depends", *wanted).splitlines()
    for number, module in enumerate(dict.fromkeys(line.split()[1] for line in lines)):
        shutil.copy(module, folder / f"modules/{number}.ko")
    run("find . | cpio --create --format=newc >../initramfs", cwd=folder, shell=True)
    return folder.with_name("initramfs")


def make_disk(root, disk):
    debian.install_earsight(root)
    run(sys.executable, "-m", "compileall", "-q", debian.standard_library(root))
    shutil.rmtree(inputs := root / "opt", ignore_errors=True)
    for model in RECOGNITION, MEANING:
        found = model.find(OfflineSettings())
        assert found, "run `earsight models` first"
        shutil.copytree(found, model.own_folder(OfflineSettings(models=f"{inputs}/models")))
    for name, words in SPOKEN.items():
        (inputs / f"{name}.pcm").write_bytes(addressed(words).tobytes())
    (inputs / "view.png").write_bytes(media.picture("MILK", (1280, 720), ".png"))
    run("mke2fs", "-q", "-t", "ext4", "-d", root, disk, "3G")


@pytest.mark.timeout(3600)
def test_a_question_and_an_offline_command_on_arm(tmp_path):
    root = debian.folder_for("qemu-system-aarch64", "mke2fs", "cpio", "depmod") / "arm64"
    debian.bootstrap(root, "bookworm", "arm64", "extract", PACKAGES)
    (kernel,) = root.glob("boot/vmlinuz-*")
    initramfs = make_initramfs(root, kernel.name.removeprefix("vmlinuz-"), tmp_path / "boot")
    make_disk(root, disk := tmp_path / "disk")
    try:
        # With -icount the guest's clock counts instructions, a billion a second, and so the
        # speed and the load of this machine do not make it miss its deadlines.
        run(
            "nice", "-n", "19", "qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a53",
            "-smp", "1", "-m", "512", "-icount", "shift=0", "-nic", "none", "-nodefaults",
            "-display", "none", "-no-reboot", "-serial", f"file:{tmp_path / 'console'}",
            "-drive", f"file={disk},format=raw,if=none,id=disk,cache=unsafe",
            "-device", "virtio-blk-device,drive=disk", "-kernel", kernel, "-initrd", initramfs,
            "-append", "console=ttyAMA0 quiet panic=-1", stdin=subprocess.DEVNULL,
        )  # fmt: skip
    finally:
        disk.unlink()
    print(console := (tmp_path / "console").read_text(errors="replace"))
    seen = json.loads(console.partition("RESULT ")[2].partition("\n")[0] or "{}")
    assert seen.get("machine") == "aarch64"
    assert (seen["turns_before_wake_word"], seen["frames"], seen["list"]) == (0, 1, ["milk"])
    assert seen["sent_s"] > len(media.speech(SPOKEN["question"])) / media.RATE
    assert seen["problems"] == [] and seen["timers"] == 1 and "Timer set for 5 minutes." in console
    assert (seen["oom_kills"], seen["exit_status"]) == (0, 0)
