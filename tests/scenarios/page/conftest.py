"""One Chromium for all the tests of the page."""

import numpy as np
import pytest
import soundfile

from tests.support import media
from tests.support.browser import chromium, visiting
from tests.support.wearer import QUESTION


@pytest.fixture(scope="session")
def devtools(tmp_path_factory):
    """Its microphone asks the question over and over."""
    folder = tmp_path_factory.mktemp("chromium")
    scene = np.concatenate([media.silence(1), media.speech(QUESTION), media.silence(2.5)])
    soundfile.write(folder / "mic.wav", scene, media.RATE)
    with chromium(folder / "profile", folder / "mic.wav") as address:
        yield address


@pytest.fixture
async def visit(devtools):
    async with visiting(devtools) as visit:
        yield visit
