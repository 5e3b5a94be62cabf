"""Properties of the parsers, which do no I/O."""

import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earsight_drivers.bluetooth.brilliant import protocol as brilliant
from earsight_drivers.bluetooth.omi import protocol as omi
from earsight_drivers.bluetooth.omi.opus import OpusDecoder
from earsight_drivers.bluetooth.packets import LARGEST_PHOTO, PhotoChunks
from earsight_drivers.bluetooth.parts import PcmDecoder
from earsight_drivers.types import Gesture

counters = st.integers(0xFFF0, 0xFFFF) | st.integers(0, 0xFFFF)
noise = st.lists(st.binary(max_size=12), max_size=30)


def audio_packets(frames, first, size):
    pieces = [(n, f[at : at + size]) for f in frames for n, at in enumerate(range(0, len(f), size))]
    return [struct.pack("<HB", (first + i) % 0x10000, n) + p for i, (n, p) in enumerate(pieces)]


def fed(parser, packets):
    return [frame for packet in packets for frame in parser.feed(packet)]


@given(st.lists(st.binary(min_size=1, max_size=60), min_size=1), counters, st.integers(14, 70))
def test_omi_frames_survive_fragments_repeats_and_the_wrap(frames, first, size):
    twice = [packet for packet in audio_packets(frames, first, size) for _ in "12"]
    assert fed(omi.AudioFrames(), twice) == frames[:-1]


@given(counters, st.sampled_from([14, 25, 60]), st.sets(st.integers(10, 38)))
def test_omi_gives_each_frame_whole_or_as_lost_and_keeps_time(first, size, lost):
    frames = [bytes([number]) * 40 for number in range(45)]
    packets = [p for at, p in enumerate(audio_packets(frames, first, size)) if at not in lost]
    given_out = fed(omi.AudioFrames(), packets)
    pieces = -(-40 // size)
    spoiled = {at // pieces for at in lost}
    assert given_out == [None if n in spoiled else f for n, f in enumerate(frames[:-1])]


@given(counters, st.lists(st.sampled_from([9, 23, 37]), min_size=3), st.data())
def test_one_lost_omi_packet_costs_one_frame_whatever_their_lengths(first, lengths, data):
    frames = [bytes([number]) * length for number, length in enumerate([37, *lengths, 9, 9])]
    packets = audio_packets(frames, first, 14)
    spoiled = packets.pop(data.draw(st.integers(3, len(packets) - 3)))[-1]
    given_out = fed(omi.AudioFrames(), packets)
    assert given_out == [None if n == spoiled else f for n, f in enumerate(frames[:-1])]


@given(noise)
def test_noise_breaks_no_parser_and_no_decoder(packets):
    decoders = OpusDecoder(), PcmDecoder(), PcmDecoder(mu_law=True)
    for parser in omi.AudioFrames(), brilliant.MicFrames(4), brilliant.MicFrames(None):
        for packet in packets:
            assert len(frames := parser.feed(packet)) < 600
            assert all(len(decode(f)) % 2 == 0 for f in frames[-2:] for decode in decoders)


@given(st.lists(st.integers(0, 6)))
def test_omi_holds_and_releases_alternate(codes):
    button = omi.Button()
    gestures = [button.feed(struct.pack("<ii", code, 0)) for code in codes]
    held = [g is Gesture.HOLD for g in gestures if g in (Gesture.HOLD, Gesture.RELEASE)]
    assert held == [at % 2 == 0 for at in range(len(held))]
    assert gestures.count(Gesture.TAP) == codes.count(1)


@given(st.lists(st.binary(min_size=1, max_size=9), min_size=1, max_size=20), noise, st.data())
def test_a_photo_is_whole_or_refused_whatever_came_before(pieces, before, data):
    packets = [struct.pack("<H", index) + piece for index, piece in enumerate(pieces)]
    missing = data.draw(st.sets(st.integers(0, len(pieces) - 2)) if pieces[1:] else st.just(()))
    chunks = PhotoChunks()
    for packet in *before, *[b"\xff\xff"] * (0 in missing):
        chunks.feed(packet)
    assert not any(chunks.feed(p) for index, p in enumerate(packets) if index not in missing)
    assert chunks.feed(b"\xff\xff").data == (None if missing else b"".join(pieces))


def test_a_photo_that_never_ends_is_dropped():
    chunks = PhotoChunks()
    for index in range(LARGEST_PHOTO // 200 + 5):
        chunks.feed(struct.pack("<H", index) + bytes(200))
    assert chunks.feed(b"\xff\xff").data is None


@given(counters, st.sets(st.integers(1, 18)))
def test_brilliant_sound_keeps_time_through_loss(first, lost):
    packets = [struct.pack("<H", (first + n) % 0x10000) + bytes([n]) * 80 for n in range(20)]
    frames = fed(brilliant.MicFrames(40), (p for n, p in enumerate(packets) if n not in lost))
    assert frames == [None if n in lost else bytes([n]) * 40 for n in range(20) for _ in "12"]


@given(st.binary(max_size=600) | st.text("'\\\n]1é").map(str.encode), st.integers(100, 509))
def test_any_program_reaches_lua_unchanged(source, room):
    lua = pytest.importorskip("lupa.lua54").LuaRuntime(encoding=None)
    printed = []
    lua.globals().print = printed.append
    lua.execute(brilliant.HELLO)
    for line, reply in brilliant.upload(source, room):
        assert len(line) <= room and line.isascii() and line.decode().isprintable()
        lua.execute(line)
        assert str(printed[-1]) == reply
    assert lua.globals().earsight == source


@given(st.text(), st.booleans(), st.integers(100, 244))
def test_any_text_is_spelled_in_the_font_and_sent_in_pieces_that_fit(text, accents, room):
    spelled = brilliant.spell(text, accents=accents)
    assert all(" " <= c <= "~" or c == "\n" or (accents and "À" <= c <= "ÿ") for c in spelled)
    orders = brilliant.drawing(spelled, room)
    assert all(len(order) + 2 <= room for order in orders) and orders[-1][:1] == b"d"
    assert b"".join(order[1:] for order in orders).decode() == spelled


def test_mu_law_agrees_with_libsndfile(tmp_path):
    (path := tmp_path / "codes").write_bytes(codes := bytes(range(256)))
    known, _ = soundfile.read(
        path, dtype="int16", format="RAW", subtype="ULAW", samplerate=16_000, channels=1
    )
    assert np.array_equal(np.frombuffer(PcmDecoder(16_000, mu_law=True)(codes), "<i2"), known)
