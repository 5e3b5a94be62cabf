import pytest

from earsight.config.offline import OfflineSettings
from earsight.worker.models import RECOGNITION


@pytest.fixture
def no_key(gemini, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    gemini.refuse_connections()


@pytest.fixture
def recognition():
    """The setting that turns the real model on."""
    if not RECOGNITION.find(OfflineSettings()):
        pytest.skip("needs the model that `earsight models` fetches")
    return "offline.recognition=true"
