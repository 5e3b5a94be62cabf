import numpy as np
import pytest

from earsight.audio.tts import Synthesizer, synthesize
from earsight.config.settings import OfflineSettings, Settings
from earsight.events import Bus
from earsight.problems import Problems
from earsight.worker.models import piper_voice, wanted
from earsight.worker.process import Worker
from tests.support.installed import earsight

VOICE = "en_US-ljspeech-medium"


async def test_only_what_is_missing_is_fetched_and_a_failure_says_what_to_do(home, tmp_path):
    settings = Settings(offline=OfflineSettings(models=str(tmp_path)))
    arguments = "--set", "offline.recognition=true", "--set", f"offline.models={tmp_path}"
    no_network = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    failed = await earsight(home, "models", *arguments, env=no_network)
    assert failed.status == 1
    assert failed.err.endswith("With a network, run: earsight models\n")

    for model in wanted(settings):
        for name in model.files:
            file = model.own_folder(settings.offline) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
    again = await earsight(home, "models", "--quiet", *arguments, env=no_network)
    assert (again.status, again.out, again.err) == (0, "", "")


async def speak(settings, text):
    problems = Problems(bus := Bus())
    async with Worker.open(bus) as worker:
        pcm = await Synthesizer(settings, worker, problems).speak(text, None)
    return pcm, [problem.part for problem in problems.current]


async def test_without_its_model_piper_gives_way_to_espeak(tmp_path):
    pcm, problems = await speak(OfflineSettings(piper_voice=VOICE, models=str(tmp_path)), "Hello.")
    assert len(pcm) == len(synthesize("Hello.", None))
    assert problems == ["piper"]


async def test_piper_speaks():
    pytest.importorskip("piper", reason="needs the extra named piper")
    settings = OfflineSettings(piper_voice=VOICE)
    if not piper_voice(VOICE).find(settings):
        pytest.skip(f"needs the voice {VOICE}")
    pcm, problems = await speak(settings, text := "Your timer is done.")
    assert problems == []
    assert np.frombuffer(pcm, "<i2").std() > 500
    assert len(pcm) != len(synthesize(text, None))
