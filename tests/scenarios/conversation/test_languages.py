"""The exact words and the voice that the synthesizer is given, in the wearer's language."""

import asyncio
import subprocess
import sys

import pytest

from earsight.audio import tts
from earsight.speech.stt import SpeechToText
from tests.support.tasks import model_calls, post, shot
from tests.support.wearer import until

pytestmark = pytest.mark.fast_clock

SPANISH = "gemini.language=es-ES"


@pytest.fixture
def spoken(monkeypatch):
    phrases = []

    def synthesize(text, language):
        phrases.append((language, " ".join(text.split())))
        return bytes(4800)

    monkeypatch.setattr(tts, "synthesize", synthesize)
    return phrases


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([SPANISH], [("es-ES", "Suena tu temporizador: pollo.")]),
        ([SPANISH, "voice.language=de-AT"], [("de-AT", "Es klingelt dein Timer: pollo.")]),
        ([SPANISH, "voice.language=en"], [(None, "It is time for your timer: pollo.")]),
        (["gemini.language=pt-BR"], [(None, "It is time for your timer:"), ("pt-BR", "pollo.")]),
    ],
)
async def test_a_timer_rings_in_the_language_of_the_device(quietly, spoken, settings, expected):
    async with quietly(*settings) as wearer:
        await post(wearer, "/v1/timers", seconds=1, label="pollo")
        await until(lambda: len(spoken) >= len(expected))
    assert spoken == expected


async def test_answers_and_failures_have_its_plurals_lengths_and_dates(quietly, no_key, spoken):
    exchanges = {
        "Wie spät ist es?": "Ich habe keinen API-Schlüssel für Gemini. "
        "Du bekommst ihn kostenlos in Google AI Studio.",
        "set a timer for 61 minutes": "Timer gestellt auf eine Stunde und eine Minute.",
        "set a timer for 2 hours": "Timer gestellt auf 2 Stunden.",
        "add milk and eggs to the shopping list": "Ich habe milk und eggs auf die Liste "
        "shopping gesetzt.",
        "remove Tee from the shopping list": "Das steht nicht auf der Liste shopping.",
        "undo": "Rückgängig gemacht: Ich habe milk und eggs auf die Liste shopping gesetzt.",
        "help": "Allein verstehe ich nur getippte Befehle, auf Englisch.",
    }
    async with quietly("voice.language=de") as wearer:
        for command in exchanges:
            await wearer.type(command, speak=True)
        _, answer = await wearer.type("set a reminder for June 3 at 9:30 am", speak=True)
    *answers, (_, reminder) = spoken
    assert answers == [("de", text) for text in exchanges.values()]
    assert "3. Juni" in reminder and "9 Uhr 30" in reminder
    assert answer["reply"].startswith("Reminder set for")  # programs get English


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "es-ES",
            [
                ("es-ES", "¿Puedo usar"),
                (None, "remember:"),
                ("es-ES", "text comillas pão comillas ? Toca dos veces para aprobarlo."),
            ],
        ),
        (
            "pt-BR",
            [
                (None, "May I use remember:"),
                ("pt-BR", "text"),
                (None, "quote"),
                ("pt-BR", "pão"),
                (None, "quote ? Double tap to approve."),
            ],
        ),
    ],
)
async def test_a_read_back_offers_no_passphrase_and_a_double_tap_approves(
    quietly, gemini, spoken, recognition, language, expected
):
    asks = "tools.remember.policy=ask"
    async with quietly(f"gemini.language={language}", asks, recognition) as wearer:
        assert wearer.glasses.worn  # or English would have no passphrase either
        await model_calls(gemini, wearer, "remember", text="pão")
        await wearer.reaches("confirming")
        await asyncio.sleep(5)
        assert spoken == expected
        await wearer.press("double_tap")
        await asyncio.sleep(5)
        assert [each["text"] for each in (await wearer.get("/v1/memories"))["items"]] == ["pão"]


async def test_the_english_recogniser_is_never_asked(wear, no_key, recognition, monkeypatch):
    asked = []

    async def recognize(self, audio, *args, **options):
        asked.append(audio)
        return []

    monkeypatch.setattr(SpeechToText, "recognize", recognize)
    async with wear(SPANISH, recognition) as wearer:
        await wearer.ask("Set a timer for ten minutes.")
        await until(lambda: wearer.told)
        await post(wearer, "/v1/timers", seconds=1)
        await until(lambda: any("Suena" in text for text in wearer.told))
        await asyncio.sleep(4)
        await wearer.say("Stop.")
        await asyncio.sleep(3)
    assert asked == []


async def test_a_mode_a_label_and_a_message_are_said_in_it(quietly, gemini, google, spoken):
    google.script.extend(shot([f"Take {dose} drops."]) for dose in (4, 9))
    async with quietly("gemini.language=fr-FR") as wearer:
        await model_calls(gemini, wearer, "read_text")
        await until(lambda: len(spoken) == 3)
        await model_calls(gemini, wearer, "start_mode", mode="guide", about="1. Peler\n2. Cuire")
        await until(lambda: len(spoken) == 5)
        await post(wearer, "/v1/say", text="À table")
        await until(lambda: len(spoken) == 6)
    assert spoken[:3] == [(None, "Take"), ("fr-FR", "(incertain :"), (None, "4) drops.")]
    assert spoken[3][1].startswith("Je vais vous guider. Réveillez-moi")
    assert spoken[4] == ("fr-FR", "Étape 1 sur 2. Peler")
    assert spoken[5][1].startswith("Message de ") and spoken[5][1].endswith(": À table")


def test_a_language_with_no_voice_gets_the_english_one_and_a_region_its_own():
    assert tts.synthesize("Kumusta", "fil-PH") == tts.synthesize("Kumusta", None)
    assert tts.synthesize("Boa tarde", "pt-BR") != tts.synthesize("Boa tarde", "pt-PT")


def test_english_loads_no_catalogue():
    code = "import sys, earsight.app.daemon; print('babel' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
