"""Stacks, deep and linear data, and folders whose order or nature is in doubt."""

import struct

import av
import numpy as np
import pytest
import tifffile
from imagecodecs import jpeg2k_encode
from PIL import Image
from skimage import data

from sensor_sim.errors import InputError

DEEP = np.random.default_rng(0).integers(0, 65536, (5, 32, 48, 3), np.uint16)


@pytest.mark.parametrize(
    "options",
    [{}, {"tile": (16, 16)}, {"bigtiff": True, "byteorder": ">"}, {"compression": "lzw"}, {"imagej": True}],
)
def test_a_deep_tiff_stack_is_a_clip_with_every_bit(tmp_path, pixels_of, options):
    if "imagej" in options:
        frames = DEEP[..., :1].repeat(3, axis=3)
        tifffile.imwrite(tmp_path / "a.tif", DEEP[..., 0], **options)
    else:
        tifffile.imwrite(tmp_path / "a.tif", frames := DEEP, photometric="rgb", **options)
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.tif"), frames)


def test_planes_and_previews_of_a_tiff_are_no_frames(tmp_path, opened, pixels_of):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as writer:
        writer.write(DEEP[0, :8, :8])
        writer.write(np.moveaxis(DEEP[0], 2, 0), photometric="rgb", planarconfig="separate")
    assert opened(path).kind == "stills"
    np.testing.assert_array_equal(pixels_of(path), DEEP[:1])


@pytest.mark.parametrize("shape", [(5, 1, 32, 48), (5, 32, 48, 1)])
def test_an_axis_of_length_one_is_passed_over(tmp_path, pixels_of, shape):
    tifffile.imwrite(tmp_path / "a.tif", DEEP[..., 0].reshape(shape))
    np.testing.assert_array_equal(np.array(pixels_of(tmp_path / "a.tif"))[..., 0], DEEP[..., 0])


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_in_jpeg_2000_is_kept(tmp_path, pixels_of, bits):
    values = DEEP[0] >> (16 - bits)
    (tmp_path / "a.jp2").write_bytes(jpeg2k_encode(values, bitspersample=bits, reversible=True))
    np.testing.assert_allclose(pixels_of(tmp_path / "a.jp2")[0], values / (2**bits - 1) * 65535, atol=0.51)


def test_channels_are_not_taken_for_time(tmp_path, opened):
    tifffile.imwrite(
        tmp_path / "a.tif", DEEP[:4, ..., 0].reshape(2, 2, 32, 48), imagej=True, metadata={"axes": "TCYX"}
    )
    with pytest.raises(InputError, match="axes are TCYX"):
        opened(tmp_path / "a.tif")


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_an_array_is_a_clip_or_stills(tmp_path, opened, pixels_of, axes):
    np.save(path := tmp_path / "a.npy", DEEP.transpose(axes))
    np.testing.assert_array_equal(pixels_of(path), DEEP)
    np.testing.assert_array_equal(next(opened(path, kind="stills").clips[3].frames()).pixels, DEEP[3])


@pytest.mark.parametrize("array", [np.array([{}]), np.zeros(5), np.zeros((2, 8, 8, 8)), np.zeros((0, 8, 8))])
def test_an_array_that_is_no_picture_is_refused(tmp_path, opened, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=r"a\.npy"):
        opened(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_an_animation_is_a_clip(tmp_path, pixels_of, name):
    first, *rest = (Image.new("L", (16, 16), grey).convert("P") for grey in (0, 100, 200))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=40, lossless=True)
    assert [pixels[0, 0, 0] for pixels in pixels_of(tmp_path / name)] == [0, 100, 200]


@pytest.mark.parametrize("content", [b"P6 1 1 4095 \x0f\xff\x00\x01\x08\x00", b"P3 1 1 4095 4095 1 2048"])
def test_a_ppm_states_its_own_depth(tmp_path, pixels_of, content):
    (tmp_path / "a.ppm").write_bytes(content)
    assert pixels_of(tmp_path / "a.ppm")[0].tolist() == [[[65535, 16, 32776]]]


def test_a_tiff_states_its_own_depth(tmp_path, pixels_of):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[4095, 1]], np.uint16), bitspersample=12)
    assert pixels_of(tmp_path / "a.tif")[0][0, :, 0].tolist() == [65535, 16]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_few_bits_in_a_deep_file_need_stating(tmp_path, pixels_of, name):
    Image.fromarray(np.array([[0, 737, 4095]], np.uint16)).save(path := tmp_path / name)
    with pytest.raises(InputError, match=r"source\.bit_depth.*such as 12"):
        pixels_of(path)
    with pytest.raises(InputError, match="4095, too much for 10 bits"):
        pixels_of(path, bit_depth=10)
    assert pixels_of(path, bit_depth=16)[0][0, :, 0].tolist() == [0, 737, 4095]
    assert pixels_of(path, bit_depth=12)[0][0, :, 0].tolist() == [0, 11795, 65535]
    grey_card = pixels_of(path, bit_depth=12, transfer="linear")[0][0, :, 0] / 257
    np.testing.assert_allclose(grey_card, [0, 117.6, 255], atol=0.1)


def test_floating_point_needs_its_transfer_and_its_white(tmp_path, pixels_of):
    tifffile.imwrite(path := tmp_path / "a.tif", np.full((6, 8, 3), 0.18, np.float32), photometric="rgb")
    with pytest.raises(InputError, match=r"source\.transfer"):
        pixels_of(path)
    np.testing.assert_allclose(pixels_of(path, (3, 4), transfer="linear")[0] / 257, 117.6, atol=0.1)
    tifffile.imwrite(path, np.full((6, 8, 3), 100, np.float32), photometric="rgb")
    with pytest.raises(InputError, match=r"source\.bit_depth"):
        pixels_of(path, transfer="srgb")
    np.testing.assert_array_equal(pixels_of(path, transfer="srgb", bit_depth=8)[0], 100 * 257)


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def heic(movie, quarter_turns):
    """The first picture of an HEVC movie as a photo, laid out as ISO/IEC 23008-12 says."""
    with av.open(str(movie)) as container:
        context, picture = container.streams.video[0].codec_context, bytes(next(container.demux()))
        size = box(b"ispe", struct.pack(">3I", 0, context.width, context.height))
        properties = box(b"ipco", box(b"hvcC", context.extradata), size, box(b"irot", bytes([quarter_turns])))
    start = box(b"ftyp", b"heic", bytes(4), b"mif1heic")
    return (
        start
        + box(b"mdat", picture)
        + box(
            b"meta",
            bytes(4),
            box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", struct.pack(">IH", 0, 1)),
            box(b"iloc", struct.pack(">I5H2I", 0, 0x4400, 1, 1, 0, 1, len(start) + 8, len(picture))),
            box(
                b"iinf", struct.pack(">IH", 0, 1), box(b"infe", struct.pack(">I2H5s", 2 << 24, 1, 0, b"hvc1"))
            ),
            box(b"iprp", properties, box(b"ipma", struct.pack(">2IH4B", 0, 1, 1, 3, 0x81, 2, 0x83))),
        )
    )


@pytest.mark.parametrize(("pix_fmt", "white", "turns"), [("yuv420p", 255, 0), ("yuv420p10le", 65535, 1)])
def test_a_phones_photo_is_upright_and_keeps_its_depth(tmp_path, video, pixels_of, pix_fmt, white, turns):
    frame = np.zeros((64, 96, 3), np.uint8)
    frame[:32, :32] = 200
    movie = video([frame], codec="libx265", pix_fmt=pix_fmt, options={"x265-params": "log-level=none"})
    (tmp_path / "IMG.HEIC").write_bytes(heic(movie, turns))
    (pixels,) = pixels_of(tmp_path / "IMG.HEIC")
    assert np.iinfo(pixels.dtype).max == white
    np.testing.assert_allclose(pixels / white, np.rot90(frame, turns) / 255, atol=0.08)


def test_a_raw_file_is_refused_by_name_unless_it_has_been_developed(tmp_path, picture, opened):
    (tmp_path / "1.DNG").write_bytes(b"II*\0")
    picture(tmp_path / "2.jpg")
    with pytest.raises(InputError, match=r"1\.DNG.*raw file\. Develop"):
        opened(tmp_path)
    picture(tmp_path / "1.jpg")
    assert opened(tmp_path).clips[0].frame_count == 2


@pytest.mark.parametrize(
    "names",
    [
        ["t_0.0.png", "t_0.05.png", "t_0.1.png", "t_0.15.png", "t_1.png", "t_10.5.png"],
        ["-0.5.png", "-0.25.png", "5e-05.png", "0.25.png"],
        ["5.0e-01.png", "1.5e+00.png", "1.0e+01.png"],
        ["1305031102.175304.png", "1305031102.2.png"],
        ["take1.1.png", "take1.9.png", "take1.10.png"],
        ["2024.1.9.png", "2024.1.10.png", "2024.2.1.png"],
        ["f-1.jpg", "f-2.jfif", "f-10.gif"],
    ],
)
def test_frames_come_in_the_order_of_their_numbers(tmp_path, picture, pixels_of, names):
    for place, name in enumerate(names):
        picture(tmp_path / name, place)
    assert [pixels[0, 0, 0] for pixels in pixels_of(tmp_path)] == list(range(len(names)))


def test_unrelated_photos_are_no_video_but_a_pan_is(tmp_path, opened):
    for place, photo in enumerate([data.chelsea(), data.coffee(), wide := data.rocket()]):
        Image.fromarray(photo).resize((64, 48)).save(tmp_path / f"IMG_{place}.jpg")
    with pytest.raises(InputError, match=r"source\.kind.*unrelated"):
        opened(tmp_path)
    assert opened(tmp_path, kind="clip").clips[0].frame_count == 3
    for place in range(3):
        Image.fromarray(wide[:, 30 * place :][:, :400]).save(tmp_path / f"IMG_{place}.jpg")
    assert opened(tmp_path).kind == "clip"
