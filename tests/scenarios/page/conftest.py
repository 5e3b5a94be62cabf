"""One Chromium for all the tests of the page, or the Firefox that PAGE_TESTS_FIREFOX names."""

import numpy as np
import pytest
import soundfile

from tests.support import media
from tests.support.browser import FIREFOX, chromium, in_chromium, in_firefox
from tests.support.wearer import QUESTION


@pytest.fixture(scope="session")
def microphone(tmp_path_factory):
    """It asks the question over and over. Chromium loops a file by itself."""
    file = tmp_path_factory.mktemp("microphone") / "mic.wav"
    scene = np.concatenate([media.silence(1), media.speech(QUESTION), media.silence(2.5)])
    soundfile.write(file, np.tile(scene, 60 if FIREFOX else 1), media.RATE)
    return file


@pytest.fixture(scope="session")
def devtools(tmp_path_factory, microphone):
    with chromium(tmp_path_factory.mktemp("chromium"), microphone) as address:
        yield address


@pytest.fixture
def browser(request, microphone):
    if FIREFOX:
        return in_firefox(FIREFOX, microphone)
    return in_chromium(request.getfixturevalue("devtools"))


@pytest.fixture
async def visit(browser):
    async with browser as visit:
        yield visit
