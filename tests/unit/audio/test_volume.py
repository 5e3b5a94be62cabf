from hypothesis import given
from hypothesis import strategies as st

from earsight.audio.volume import Volume

levels = st.integers(5, 200).map(lambda percent: percent / 100)
volumes = st.builds(Volume, levels, st.none() | st.integers(0, 150).map(lambda n: n / 100))


def amplitude(volume):
    """A sound server's scale is cubic."""
    return volume.gain * (1 if volume.speaker is None else volume.speaker**3)


@given(volumes)
def test_a_step_never_goes_the_wrong_way_and_steps_reach_both_ends(start):
    up = down = start
    for _ in range(30):
        assert amplitude(up) <= amplitude(up := up.louder())
        assert amplitude(down) >= amplitude(down := down.quieter())
    assert up.level >= 2 and down.level <= 0.05


@given(volumes, levels)
def test_a_level_is_met_and_a_lower_one_is_never_louder(start, level):
    end = start.at(level)
    assert abs(end.level - level) < 0.005
    assert level > start.level or amplitude(end) <= amplitude(start) * 1.01


@given(volumes, levels)
def test_a_change_by_an_amount_never_goes_the_wrong_way(start, amount):
    up, down = start.by(amount), start.by(-amount)
    assert amplitude(down) <= amplitude(start) <= amplitude(up)
    if start.speaker is None or 0.2 <= start.speaker <= 1:
        assert abs(up.level - min(start.level + amount, 2)) < 0.015
        assert abs(down.level - max(start.level - amount, min(start.level, 0.05))) < 0.015
