"""Debian root file systems with earsight installed, for the opt-in tests of a whole host.

They are kept in the folder that `HOST_TESTS_DIR` names, since building one takes minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[3]
RELEASES = {"bookworm": ("3.11", 36), "trixie": ("3.13", 41)}
"""The version of Python in each, and the minor version of glibc."""
PACKAGES = ("python3", "python3-pyaudio", "espeak-ng", "ca-certificates", "tzdata", "iproute2")
_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
_PIP = (sys.executable, "-m", "pip", "install", "--quiet", "--root-user-action=ignore")


def run(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{argv}:\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def folder_for(*programs):
    """Where the roots are kept. The test is skipped unless it was asked for."""
    if not (folder := os.environ.get("HOST_TESTS_DIR")):
        pytest.skip("opt-in: set HOST_TESTS_DIR, as docs/internals/testing.md describes")
    assert os.geteuid() == 0, "this test needs root"
    missing = [name for name in ("mmdebstrap", *programs) if not shutil.which(name)]
    assert not missing, f"this test needs {missing}"
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder).resolve()


def bootstrap(root, release, architecture, variant, packages):
    """Debian's packages and our pinned dependencies, unless the root has them already."""
    if not root.exists():
        part = Path(tempfile.mkdtemp(prefix=f"{root.name}.part-", dir=root.parent))
        part.chmod(0o755)
        # In a mount namespace of its own, no mount outlives a run that is cut short.
        run(
            "unshare", "--mount", "mmdebstrap", f"--architectures={architecture}",
            f"--variant={variant}", f"--include={','.join((*PACKAGES, *packages))}",
            "--skip=check/qemu", release, part,
        )  # fmt: skip
        part.rename(root)
    _install_wheels(_site(root), *RELEASES[release], _MACHINES[architecture])


def _install_wheels(site, python, glibc, machine):
    """PyAudio has no wheel, and comes from Debian."""
    constraints, installed = PROJECT / "constraints.txt", site / "constraints.txt"
    if installed.exists() and installed.read_text() == constraints.read_text():
        return
    shutil.rmtree(site, ignore_errors=True)
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    wheels = [name for name in project["dependencies"] if not name.startswith("pyaudio")]
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, glibc + 1))]
    run(
        *_PIP, "--target", site, "--only-binary=:all:", f"--python-version={python}",
        *(f"--platform={tag}_{machine}" for tag in tags),
        "--constraint", constraints, *wheels, "trustme",
    )  # fmt: skip
    shutil.copy(constraints, installed)


def standard_library(root):
    (module,) = root.glob("usr/lib/python3.*/os.py")
    return module.parent


def _site(root):
    return root / "usr/local/lib" / standard_library(root).name / "dist-packages"


def install_earsight(root):
    """This checkout as a wheel, and its tests, for the fake servers."""
    run(*_PIP, "--target", site := _site(root), "--no-deps", "--upgrade", PROJECT)
    shutil.rmtree(site / "tests", ignore_errors=True)
    shutil.copytree(PROJECT / "tests", site / "tests")
    launcher = root / "usr/local/bin/earsight"
    launcher.parent.mkdir(parents=True, exist_ok=True)
    launcher.write_text('#!/bin/sh\nexec python3 -P -m earsight "$@"\n')
    launcher.chmod(0o755)
