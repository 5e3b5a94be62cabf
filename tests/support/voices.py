"""Recorded people, and the model that tells them apart."""

import os
from functools import cache

import numpy as np
import pytest

from earsight.config.settings import OfflineSettings
from earsight.worker.models import SPEAKER
from tests.support import media
from tests.support.shared import RECORDINGS, recording

TEST_MODELS = os.environ.get("TEST_MODELS", RECORDINGS.parent / "models")
"""A folder as for `offline.models`, for a machine that cannot reach the model's hub."""


def speaker_model():
    folder = SPEAKER.find(OfflineSettings()) or SPEAKER.find(
        OfflineSettings(models=str(TEST_MODELS))
    )
    return folder or pytest.skip("needs the speaker model that `earsight models` fetches")


@cache
def spoken(name, seconds):
    """The start of a recording in `media/speech`."""
    samples = media.read(recording(f"media/speech/{name}.wav"))
    return media.trimmed((samples * (2000 / samples.std())).clip(-32767, 32767).astype(np.int16))[
        : round(seconds * media.RATE)
    ]
