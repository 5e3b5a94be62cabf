from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from earsight.audio.segmenter import Segmenter
from earsight.audio.vad import FRAME_S
from earsight.storage.transcript import LONGEST_UTTERANCE_S


def segments_of(probabilities):
    """Each as its start, and the numbers of its frames."""
    segmenter = Segmenter()
    heard = [
        segmenter.hear(number.to_bytes(2), probability, (number + 1) * FRAME_S)
        for number, probability in enumerate(probabilities)
    ]
    segments = [next(same) for _, same in groupby(filter(None, heard), id)]
    return [
        (each.began_at, [int.from_bytes(each.pcm[i : i + 2]) for i in range(0, len(each.pcm), 2)])
        for each in segments
    ]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from([0, 0.4, 1]), st.integers(1, 600)), max_size=8))
def test_all_speech_is_kept_once_in_short_unbroken_pieces(stretches):
    probabilities = [probability for probability, frames in stretches for _ in range(frames)]
    kept = []
    for began_at, frames in segments_of(probabilities):
        assert frames == list(range(round(began_at / FRAME_S), frames[-1] + 1))
        assert len(frames) * FRAME_S <= LONGEST_UTTERANCE_S
        kept += frames
    assert len(kept) == len(set(kept))
    assert {number for number, each in enumerate(probabilities) if each == 1} <= set(kept)


def test_a_breath_ends_a_long_utterance_but_not_a_short_one():
    breath = [0] * 10
    assert len(segments_of([1] * 60 + breath + [1] * 30)) == 1
    assert len(segments_of([1] * 200 + breath + [1] * 30)) == 2
