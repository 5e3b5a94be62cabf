"""The neural voice. Most tests stand a small module in for Piper, in the real worker."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earsight
from earsight.audio import piper_voices, tts
from earsight.audio.tts import Synthesizer, clauses, synthesize
from earsight.config.settings import OfflineSettings, Settings
from earsight.events import Bus
from earsight.problems import Problems
from earsight.worker.models import piper_voice
from earsight.worker.process import Worker
from tests.support import installed

VOICE = piper_voices.DEFAULT_VOICES["en"]
ENGINE = """
import os, time, types, numpy, onnxruntime
onnxruntime.InferenceSession = lambda *a, **k: None
class PiperConfig:
    from_dict = dict
class PiperVoice:
    def __init__(self, session, config): pass
    def synthesize(self, text):
        if "crash" in text: os._exit(9)
        if "hang" in text: time.sleep(100)
        samples = numpy.full(10 * len(text), 1000, "int16")
        yield types.SimpleNamespace(audio_int16_array=samples, sample_rate=24000)
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """A host that has the default voice, and whose load cannot time it out."""
    (tmp_path / "piper.py").write_text(ENGINE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(piper_voices, "HAS_MEMORY_TO_SPARE", True)
    monkeypatch.setattr(tts, "PATIENCE_S", 100)
    offline, voice = OfflineSettings(models=str(tmp_path / "models")), piper_voice(VOICE)
    for name in voice.files:
        (file := voice.own_folder(offline) / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("{}")
    return Settings(offline=offline)


async def speak(settings, *texts, language=None):
    problems = Problems(bus := Bus())
    async with Worker.open(bus) as shared, Synthesizer.open(settings, shared, bus, problems) as it:
        clips = [pcm for text in texts async for pcm in it.speak(text, language)]
    return clips, [problem.part for problem in problems.current]


def files(settings):
    return {file: file.read_bytes() for file in settings.offline.models_folder.rglob("*.pcm")}


async def test_after_a_crash_espeak_says_the_rest_and_what_follows(settings):
    clips, problems = await speak(settings, "One more. Now crash. The end.", "Again.")
    assert len(clips[0]) == 20 * len("One more.")
    assert clips[1:] == [synthesize("Now crash. The end.", None), synthesize("Again.", None)]
    assert problems == ["piper"]


async def test_a_voice_that_hangs_is_not_waited_for(settings, monkeypatch):
    monkeypatch.setattr(tts, "PATIENCE_S", 0.1)
    assert await speak(settings, "Now hang.") == ([synthesize("Now hang.", None)], ["piper"])


@pytest.mark.parametrize("why", ["small host", "turned off", "no such voice", "chosen but absent"])
async def test_espeak_speaks_where_there_is_no_neural_voice(settings, monkeypatch, why):
    monkeypatch.setattr(piper_voices, "HAS_MEMORY_TO_SPARE", why != "small host")
    settings.offline.neural_voice = why != "turned off"
    settings.offline.piper_voice = "en_GB-cori-high" if why == "chosen but absent" else None
    language = "de" if why == "no such voice" else None
    clips, problems = await speak(settings, "Hello.", language=language)
    assert clips == [synthesize("Hello.", language)]
    assert problems == ["piper"] * (why == "chosen but absent")


@pytest.mark.parametrize(
    ("memory", "gflops", "chosen", "wanted"),
    [
        (True, 30, None, ["de_DE-thorsten-medium", VOICE]),
        (True, 12, None, []),
        (False, 30, None, []),
        (False, 2, "en_GB-cori-high", ["en_GB-cori-high"]),
    ],
)
def test_voices_are_installed_only_where_they_can_run(monkeypatch, memory, gflops, chosen, wanted):
    monkeypatch.setattr(piper_voices, "HAS_MEMORY_TO_SPARE", memory)
    monkeypatch.setattr(piper_voices, "gflops", lambda: gflops)
    settings = Settings(offline={"piper_voice": chosen}, gemini={"language": "de-AT"})
    assert piper_voices.voices_wanted(settings) == wanted


async def test_fixed_phrases_need_no_engine_and_nothing_else_is_kept(settings, home, tmp_path):
    sets = ["memory.by_meaning=false", "offline.neural_voice=true", f"offline.piper_voice={VOICE}"]
    sets += [f"offline.models={settings.offline.models}"]
    done = await installed.earsight(home, "models", *(f"--set={each}" for each in sets))
    assert done.status == 0, done.err
    before = files(settings)
    await speak(settings, "Or say: amber falcon", "It is time for my pills.")
    assert files(settings) == before

    (tmp_path / "piper.py").write_text("raise ImportError")
    clips, problems = await speak(settings, *piper_voices.fixed_phrases(VOICE))
    assert (set(clips), problems) == (set(before.values()), [])


def test_each_fixed_phrase_is_one_that_the_device_says():
    source = "".join(file.read_text() for file in Path(earsight.__file__).parent.rglob("*.py"))
    source = re.sub(r'"\s+"', "", source)
    assert [each for each in piper_voices.fixed_phrases(VOICE) if each not in source] == []


def test_a_long_sentence_is_split_at_a_comma_and_never_beside_a_number():
    start = "Unless your doctor has told you otherwise"
    assert [*clauses(f"{start}, take only 2. Ask Dr. Lee.")] == [
        f"{start},",
        "take only 2.",
        "Ask Dr. Lee.",
    ]
    assert [*clauses(f"{start} take 20 milligrams")] == [start, "take 20 milligrams"]


@given(st.lists(st.sampled_from(["a", "word", "12", " ", ". ", ", ", "\n", "x" * 90]), max_size=99))
def test_splitting_loses_nothing(parts):
    pieces = [*clauses(text := "".join(parts))]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= tts.LATER_CLAUSE for piece in pieces)


async def test_piper_itself_speaks():
    settings = Settings(offline={"piper_voice": VOICE})
    if not (piper_voices.engine_installed() and piper_voice(VOICE).find(settings.offline)):
        pytest.skip(f"needs the extra named piper, and the voice {VOICE}")
    (pcm,), problems = await speak(settings, text := "The rice is done.")
    assert problems == []
    assert np.frombuffer(pcm, "<i2").std() > 500
    assert pcm != synthesize(text, None)
