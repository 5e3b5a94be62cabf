"""The two models, as `earsight models` lays them out."""

import json
import random
from itertools import pairwise

import numpy as np
import pytest

from earsight.config.settings import OfflineSettings
from earsight.speech.beam_search import Vocabulary
from earsight.speech.grammar import plain
from earsight.speech.models import Moonshine, Whisper
from earsight.worker.models import RECOGNITION
from tests.support import media
from tests.support.shared import recording

SAID = "For the twentieth time that evening the two men shook hands"


@pytest.mark.parametrize("kind", [Moonshine, Whisper])
def test_each_model_follows_a_person_by_itself(recognition, kind):
    samples = media.read(recording("media/speech/arctic-aew-a0003.wav")) / np.float32(2**15)
    decoder = kind(RECOGNITION.find(OfflineSettings())).encode(samples)
    (best,) = decoder.search(lambda *_: True, beams=1, steps=30, floor=-np.inf, gap=0)
    assert plain(best.text).replace("20 th", "twentieth") == plain(SAID)
    own = best.text.rstrip(".")
    weighed = decoder.log_probabilities([own, own.replace("hands", "heads"), "For the"])
    assert weighed[0] == pytest.approx(best.log_probability, abs=1)
    assert weighed[0] > max(weighed[1:]) + 3


@pytest.mark.parametrize("seed", range(20))
def test_any_text_is_spelt_whole_and_in_pieces_that_cannot_be_joined(tmp_path, seed):
    chance = random.Random(seed)
    pieces = list(" abc1.?!")
    while len(pieces) < 40:
        joined = chance.choice([" ", *filter(str.isalpha, pieces)]) + chance.choice("abc")
        pieces += [joined] * (joined not in pieces)
    (tmp_path / "pieces.json").write_text(json.dumps(pieces))
    text = "".join(chance.choices("aabbcc 1.", k=60))
    spelt = [pieces[token] for token in Vocabulary(tmp_path / "pieces.json", 0).tokens(text)]
    assert "".join(spelt) == " " + text
    assert not {first + second for first, second in pairwise(spelt)} & {*pieces}
