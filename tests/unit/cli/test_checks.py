"""The checks of `earsight doctor`."""

from earsight.cli import checks
from earsight.config.load import checked


async def test_the_voice_is_tried_in_the_language_that_the_device_speaks(tmp_path, monkeypatch):
    (espeak := tmp_path / "espeak-ng").write_text("#!/bin/sh\nexit 1\n")
    espeak.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    settings = checked({"voice": {"language": "de"}, "gemini": {"language": "fr"}})
    (finding,) = await checks.voice(settings)
    assert finding.ok is False and "the voice 'de'" in finding.fix
