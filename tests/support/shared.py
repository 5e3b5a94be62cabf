"""Other people's recordings, which live beside the project and never in it."""

from pathlib import Path

import pytest

RECORDINGS = Path(__file__).resolve().parents[3] / "shared" / "recordings"


def recording(name):
    path = RECORDINGS / name
    if not path.exists():
        pytest.skip(f"needs ../shared/recordings/{name}, which is not part of the project")
    return path
