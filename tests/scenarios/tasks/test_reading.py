import asyncio
import io
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from earsight.audio.tts import synthesize
from earsight.i18n import VOICES
from earsight.vision.transcripts import marked, pieces_of
from tests.fakes.interactions import answers
from tests.support import media
from tests.support.tasks import double_taps_after_the_read_back, model_calls, post, relayed, shot
from tests.support.wearer import until

LABEL = ["Amoxil capsules for Room Four.", "Take 250 mg twice a day.", "Use by 12 May 2027."]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Take 5mg, daily.", "take 5 MG\ndaily", "Take 5mg, daily."),
        ("Take 5 mg daily", "Take 6 mg daily", "Take (uncertain: 5) mg daily"),
        ("Take 5 mg daily", "Take .5 mg daily", "Take (uncertain: 5) mg daily"),
        ("Take 2.5 mg", "Take 25 mg", "Take (uncertain: 2.5) mg"),
        ("Take 5 mg daily", "Take 5 mcg daily", "Take (uncertain: 5 mg) daily"),
        ("Take two daily", "Take ten daily", "Take (uncertain: two) daily"),
        ("Take 1/2 now", "Take 1 1/2 now", "(uncertain: Take 1/2) now"),
        ("By 3 Jun 2027", "By 3 Jan 2027", "By (uncertain: 3 Jun 2027)"),
        ("Owed: £40", "Owed: €40", "Owed: (uncertain: £40)"),
        ("Total 40", "Total -40", "Total (uncertain: 40)"),
        ("Tea 3 Jam 4", "Tea 4 Jam 3", "(uncertain: Tea 3 Jam 4)"),
    ],
)
def test_what_two_shots_disagree_on_is_called_uncertain(first, second, expected):
    assert marked([first], second.splitlines()) == [expected]


LINES = st.lists(st.text("ab 15.,-/€", max_size=12), max_size=4)


@given(LINES, LINES)
def test_marking_loses_nothing_and_lets_no_unconfirmed_digit_pass(first, second):
    lines = marked(first, second)
    assert [re.sub(r"\(uncertain: (.*?)\)", r"\1", line) for line in lines] == first
    sure = re.sub(r"\(uncertain: .*?\)", " ", " ".join(lines))
    assert set(re.findall(r"\d+", sure)) <= set(re.findall(r"\d+", " ".join(second)))
    assert marked(first, first) == first


@pytest.mark.fast_clock
async def test_a_double_tap_repeats_a_reading(quietly, gemini, google):
    google.script.extend([shot(LABEL)] * 2)
    async with quietly() as wearer:
        await model_calls(gemini, wearer, "read_text")
        await until(lambda: len(wearer.told) == len(LABEL))
        await wearer.reaches("asleep")
        await wearer.press("double_tap")
        await wearer.answered()
    assert wearer.told == LABEL * 2


@pytest.mark.fast_clock
async def test_if_looking_needs_approval_so_does_reading(quietly, gemini, google):
    google.script.extend([shot(LABEL)] * 2)
    async with quietly("tools.look.policy=ask") as wearer:
        await model_calls(gemini, wearer, "read_text")
        await asyncio.sleep(2)
        assert "shutter" not in wearer.earcons and len(google.script) == 2
        await double_taps_after_the_read_back(wearer)
        await until(lambda: LABEL[-1] in wearer.told)
        await asyncio.sleep(10)
    assert wearer.told[-len(LABEL) :] == LABEL
    assert not relayed(gemini, "Amoxil")  # the model would tell it again, and not word for word


@pytest.mark.fast_clock
async def test_a_label_is_read_word_for_word_with_continue_and_repeat(quietly, gemini, google):
    google.script.extend([shot(LABEL), shot([line.replace("250", "260") for line in LABEL])])
    spoken = [LABEL[0], "Take (uncertain: 250) mg twice a day.", LABEL[2]]
    async with quietly() as wearer:
        wearer.glasses.view = media.picture("PILLS", (2400, 1800))
        await asyncio.sleep(1)
        response = await model_calls(gemini, wearer, "read_text")
        await until(lambda: len(wearer.told) == 2)
        await wearer.press("tap")
        await model_calls(gemini, wearer, "read_text", do="continue")
        await until(lambda: len(wearer.told) == 4)
        assert "nothing" in (await model_calls(gemini, wearer, "read_text", do="continue"))["error"]
        await model_calls(gemini, wearer, "read_text", do="repeat")
        await until(lambda: len(wearer.told) == 7)
    assert wearer.told == [*spoken[:2], *spoken[1:], *spoken]
    assert spoken[1] in str(response["output"])
    assert [Image.open(io.BytesIO(h.media[0])).size for h in google.created] == [(2400, 1800)] * 2
    assert google.held == {}


@pytest.mark.fast_clock
async def test_bad_shots_get_advice_and_one_good_shot_confirms_nothing(quietly, gemini, google):
    google.script.extend([shot([], "blurred"), shot(LABEL[1:2], "cut_off_left")])
    async with quietly() as wearer:
        await model_calls(gemini, wearer, "read_text")
        await until(lambda: len(wearer.told) == 3)
        for shots, advice in [
            ([shot([], "dark")] * 2, "towards a light"),
            ([shot([], "blurred")] * 2, "Hold still"),
            ([shot([])] * 2, "no text"),
            ([answers("Not JSON.")] * 2, "could not read"),
            ([], "had an error"),
        ]:
            google.script.extend(shots)
            assert advice in (await model_calls(gemini, wearer, "read_text"))["error"]
        assert "nothing" in (await model_calls(gemini, wearer, "read_text", do="repeat"))["error"]
    warning, line, advice = wearer.told
    assert ("uncertain" in warning, line, "to the left" in advice) == (True, LABEL[1], True)


@pytest.mark.fast_clock
async def test_print_is_read_in_its_own_voice_until_it_is_forgotten(quietly, gemini, google):
    google.script.extend(shot([f"Prenez {dose} gouttes."], language="fr") for dose in (4, 9))
    spoken = [("Prenez", "fr"), ("(uncertain:", None), ("4) gouttes.", "fr")]
    async with quietly() as wearer:
        await model_calls(gemini, wearer, "read_text")
        await asyncio.sleep(8)
        assert all(synthesize(*phrase) in wearer.glasses.played for phrase in spoken)
        await post(wearer, "/v1/forget", minutes=10)
        assert "nothing" in (await model_calls(gemini, wearer, "read_text", do="repeat"))["error"]


def test_a_language_is_used_only_if_the_device_has_a_voice_for_it():
    listed = subprocess.run(["espeak-ng", "--voices"], capture_output=True, text=True).stdout
    assert set(re.findall(r"[ (]([a-z]{2,3})[ -]", listed)) >= VOICES
    languages = [pieces_of("Hola", code)[0][0].language for code in ("ES-mx", "tl", "", "-w")]
    assert languages == ["es", None, None, None]


def test_going_on_from_the_middle_of_a_long_doubt_repeats_the_warning():
    (line,) = marked(
        [f"Take {'five ' * 130}daily. {'Keep cool. ' * 30}"], ["Take daily." + " Keep cool." * 30]
    )
    texts = [phrase.text for (phrase,) in pieces_of(line, "en")]
    assert ["uncertain" in text for text in texts] == [True, True, True, False]
