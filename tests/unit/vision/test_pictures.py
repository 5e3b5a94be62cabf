import io
import os
import struct
import zlib
from itertools import combinations

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from earsight.config.settings import CameraSettings
from earsight.events import Bus
from earsight.vision.frames import FrameSelector
from earsight.vision.quality import same_view
from earsight.worker.process import Worker
from tests.fakes.cameras import level_of, picture
from tests.support.shared import recording


@pytest.fixture
async def frames():
    async with Worker.open(Bus()) as worker:
        yield FrameSelector(None, CameraSettings(), worker)


def saved(image, kind, **options):
    image.save(encoded := io.BytesIO(), kind, **options)
    return encoded.getvalue()


def opened(view):
    return Image.open(io.BytesIO(view.jpeg), formats=["JPEG"])


def png_claiming(side):
    header = b"IHDR" + struct.pack(">II5B", side, side, 8, 2, 0, 0, 0)
    real = picture(kind="PNG")
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


@pytest.mark.parametrize("chunk", [b"iCCP", b"pHYs", b"IHDR"])
async def test_a_bad_checksum_in_a_png_matters_only_where_the_pixels_depend_on_it(frames, chunk):
    png = bytearray(picture(77, kind="PNG", icc_profile=b"a profile", dpi=(72, 72)))
    at = png.index(chunk)
    png[at + 4 + int.from_bytes(png[at - 4 : at])] ^= 1
    if chunk == b"IHDR":
        with pytest.raises(ValueError):
            await frames.fit(bytes(png))
    else:
        assert level_of((await frames.fit(bytes(png))).jpeg) == 77


async def test_a_jpeg_that_fits_is_not_encoded_again(frames):
    image = picture(size=(768, 576), quality=95)
    assert (await frames.fit(image)).jpeg == image


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"])
async def test_any_common_format_is_reduced_to_a_jpeg(frames, kind):
    view = await frames.fit(picture(100, (1200, 900), kind))
    assert opened(view).size == (768, 576) and level_of(view.jpeg) == pytest.approx(100, abs=2)


@pytest.mark.parametrize(
    ("size", "upright"), [((400, 300), (300, 400)), ((4000, 3000), (576, 768))]
)
async def test_a_photo_taken_on_its_side_is_turned_upright(frames, size, upright):
    photo, exif = Image.new("L", size), Image.Exif()
    photo.paste(255, (0, 0, size[0] // 2, size[1]))
    exif[ExifTags.Base.Orientation] = 6
    sent = opened(await frames.fit(saved(photo, "JPEG", exif=exif)))
    assert sent.size == upright and not sent.getexif()
    assert min(sent.getpixel((upright[0] - 10, 10))) > 250


async def test_where_a_photo_was_taken_is_not_sent(frames):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    assert not opened(await frames.fit(picture(exif=exif))).getexif()


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "level"),
    [("RGBA", (0, 0, 0, 0), "PNG", 255), ("I;16", 25_600, "PNG", 100), ("CMYK", 0, "JPEG", 255)],
)
async def test_unusual_pixels_keep_their_look(frames, mode, colour, kind, level):
    view = await frames.fit(saved(Image.new(mode, (90, 90), colour), kind))
    assert opened(view).mode == "RGB" and level_of(view.jpeg) == pytest.approx(level, abs=2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not a picture"),
        (lambda: picture(size=(640, 480))[:900], "cut short"),
        (lambda: picture(size=(640, 480), kind="PNG")[:900], "damaged"),
        (lambda: picture() + bytes(40_000_000), "over 30 MB"),
        (lambda: png_claiming(9000), "over 25 megapixels"),
        (lambda: png_claiming(100_000), "over 65 megapixels"),
    ],
)
async def test_a_bad_picture_is_refused_with_the_reason(frames, make, cause):
    with pytest.raises(ValueError, match=cause):
        await frames.fit(make())


def glasses_video():
    video = cv2.VideoCapture(str(recording("media/video/glasses-window.mp4")))
    return [video.read()[1] for _ in range(48)]


@pytest.fixture(params=["made", "window", "ceiling"])
def scene(request):
    if request.param == "window":
        return glasses_video()[30]
    if request.param == "ceiling":
        return cv2.imread(str(recording("glasses/openglass_24.jpeg")))
    blotches = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    return cv2.resize(blotches, (640, 480), interpolation=cv2.INTER_CUBIC)


def labelled(scene, text, scale=0.6, ink=(20, 20, 20), top=300):
    scene = cv2.rectangle(scene.copy(), (250, top), (380, top + 50), (235, 235, 235), -1)
    return cv2.putText(scene, text, (258, top + 32), 0, scale, ink, 1, cv2.LINE_AA)


def moved(scene, right=5, down=-3, degrees=0.5):
    height, width = scene.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (right, down)
    return cv2.warpAffine(scene, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def noisy(scene, seed=1, level=5):
    noise = np.random.default_rng(seed).normal(0, level, scene.shape)
    return (scene + noise).clip(0, 255).astype(np.uint8)


async def shoot(frames, scene, quality=80):
    jpeg = cv2.imencode(".jpg", scene, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return await frames.fit(jpeg.tobytes())


async def test_sensor_noise_is_the_same_view(frames, scene):
    scene = labelled(scene, "10 mg")
    first, second = [await shoot(frames, noisy(scene, seed, level=2)) for seed in (1, 2)]
    assert first != second and await frames.unchanged(first, second)


@pytest.mark.parametrize(("scale", "ink"), [(0.6, 20), (0.3, 20), (0.6, 150)])
def test_no_changed_digit_is_the_same_view(scale, ink):
    paper = np.full((480, 640, 3), 128, np.uint8)
    labels = [labelled(paper, f"{digit}0 mg", scale, (ink,) * 3)[280:380] for digit in range(10)]
    jpegs = [cv2.imencode(".jpg", label)[1].tobytes() for label in labels]
    assert not any(same_view(*pair) for pair in combinations(jpegs, 2))


@pytest.mark.parametrize(
    ("before", "after"),
    [("SALT", "SUGAR"), ("10 mg", "40 mg"), ("30 mg", "80 mg"), ("1.5 mg", "15 mg"), ("", "OK")],
)
async def test_other_words_on_the_label_are_a_change(frames, scene, before, after):
    first = await shoot(frames, noisy(labelled(scene, before), seed=2))
    for second in (labelled(scene, after), moved(noisy(labelled(scene, after)))):
        assert not await frames.unchanged(first, await shoot(frames, second))


async def test_a_small_light_that_changes_colour_is_a_change(frames, scene):
    red, green = (cv2.circle(scene.copy(), (99, 99), 4, c, -1) for c in [(0, 0, 255), (0, 130, 0)])
    assert not await frames.unchanged(await shoot(frames, green), await shoot(frames, red))


async def test_a_turn_of_the_head_is_a_change(frames, scene):
    scene = labelled(scene, "10 mg")
    assert not await frames.unchanged(await shoot(frames, scene), await shoot(frames, moved(scene)))


def jpeg_claiming(side, **options):
    jpeg = saved(Image.new("RGB", (16, 16)), "JPEG", **options)
    at = jpeg.index(b"\xff\xc2" if options else b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", side, side) + jpeg[at + 4 :]


@pytest.mark.parametrize(
    ("make", "megapixels"),
    [
        (lambda: png_claiming(5001), 25),
        (lambda: jpeg_claiming(5001, progressive=True), 25),
        (lambda: saved(Image.new("P", (3606, 3606)), "PNG", transparency=0), 13),
        (lambda: saved(Image.new("L", (3606, 3606)), "WEBP", lossless=True, method=0), 13),
    ],
)
async def test_a_kind_that_takes_more_memory_to_decode_has_a_lower_limit(frames, make, megapixels):
    with pytest.raises(ValueError, match=f"over {megapixels} megapixels"):
        await frames.fit(make())


async def test_a_large_picture_is_decoded_only_once_the_workers_memory_is_free():
    async with Worker.open(Bus()) as worker:
        frames, pid = FrameSelector(None, CameraSettings(), worker), await worker.run(os.getpid)
        assert opened(await frames.fit(jpeg_claiming(8000))).size == (768, 768)
        assert await worker.run(os.getpid) == pid
        await frames.fit(saved(Image.new("1", (4000, 3000)), "PNG"))
        assert await worker.run(os.getpid) != pid
