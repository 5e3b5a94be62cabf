import pytest


@pytest.fixture
def google(gemini):
    return gemini.interactions


@pytest.fixture
def quietly(wear):
    """A daemon that listens for no wake word, which makes a long wait cheap."""
    return lambda *assignments, **options: wear("listen.mode=push", *assignments, **options)
