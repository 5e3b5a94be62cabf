from itertools import pairwise

from earsight.vision.frames import MOST_BYTES, FrameBuffer
from earsight_drivers.types import Frame


def test_large_frames_are_thinned_out_and_still_reach_half_a_minute_back():
    buffer, photo = FrameBuffer(), bytes(2**20)
    for second in range(100):
        buffer.add(Frame(photo, second), 8)
        buffer.expire(second)
    times = [frame.captured_at for frame in buffer.since(0)]
    assert len(times) * len(photo) <= MOST_BYTES
    assert 69 < times[0] <= 73 and max(b - a for a, b in pairwise(times)) <= 4
    buffer.expire(129)
    assert buffer.since(0) == []


def test_of_frames_too_large_to_share_the_limit_only_the_newest_is_kept():
    buffer, photo = FrameBuffer(), bytes(MOST_BYTES + 1)
    for second in range(3):
        buffer.add(Frame(photo, second), 8)
    assert [frame.captured_at for frame in buffer.since(0)] == [2]


def test_a_photo_that_took_longer_than_that_to_come_is_still_kept():
    buffer = FrameBuffer()
    buffer.add(Frame(b"slow", 0), 8 + 35)
    buffer.expire(35)
    assert buffer.since(0)
