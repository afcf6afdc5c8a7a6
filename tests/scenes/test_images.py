import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from sensor_sim.errors import InputError


def test_a_folder_is_one_clip_in_natural_order_without_stray_files(tmp_path, picture, pixels_of):
    folder = tmp_path / "mes images d'été [1]"
    for name, grey in (("frame10.png", 10), ("frame2.PNG", 2), ("Frame9.JPG", 9)):
        picture(folder / name, grey)
    for name in (".DS_Store", "._frame2.png", "Thumbs.db", "notes.txt"):
        (folder / name).write_bytes(b"\0")
    assert [pixels[0, 0, 0] for pixels in pixels_of(folder)] == [2, 9, 10]


def test_a_folder_plays_at_the_sensors_rate_unless_its_own_is_stated(tmp_path, picture, opened):
    for place in range(6):
        picture(tmp_path / f"{place}.png")
    assert opened(tmp_path).clips[0].frame_rate_hz == 30
    assert list(opened(tmp_path, rate=10).clips[0].source_indices) == [0, 1, 2, 3, 4, 5]
    assert list(opened(tmp_path, rate=10, frame_rate=30).clips[0].source_indices) == [0, 3]


def test_sizes_may_differ_between_stills_but_not_within_a_clip(tmp_path, picture, opened, pixels_of):
    picture(tmp_path / "a.png", size=(8, 6))
    picture(tmp_path / "b.png", size=(5, 7))
    stills = opened(tmp_path, kind="stills").clips
    assert [(clip.name, clip.height, clip.width) for clip in stills] == [("a.png", 6, 8), ("b.png", 7, 5)]
    assert [clip.name for clip in opened(tmp_path, kind="stills", skip=1).clips[:5]] == ["b.png"]
    with pytest.raises(InputError, match=r"b\.png.*stills"):
        pixels_of(tmp_path)


def test_stills_are_not_read_until_asked_for(tmp_path, picture, opened):
    picture(tmp_path / "a.png")
    (tmp_path / "b.png").write_text("not an image")
    source = opened(tmp_path, kind="stills")
    assert (len(source.clips), source.clips[0].frame_count) == (2, 1)
    with pytest.raises(InputError, match=r"b\.png"):
        source.clips[-1]


@pytest.mark.parametrize(
    ("name", "mode", "colour", "expected"),
    [
        ("a.png", "L", 77, (77, 77, 77)),
        ("a.png", "1", 1, (255, 255, 255)),
        ("a.png", "P", (10, 200, 30), (10, 200, 30)),
        ("a.png", "RGBA", (10, 200, 30, 255), (10, 200, 30)),
        ("a.png", "RGBA", (250, 200, 100, 51), (50, 40, 20)),
        ("a.png", "LA", (200, 0), (0, 0, 0)),
        ("a.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("a.png", "I;16", 40001, (40001, 40001, 40001)),
        ("a.tif", "I;16", 30001, (30001, 30001, 30001)),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, picture, pixels_of, name, mode, colour, expected):
    path = picture(tmp_path / name, colour, mode=mode)
    for size in (None, (3, 11)):
        (pixels,) = pixels_of(path, size)
        assert pixels.dtype == (np.uint16 if "16" in mode else np.uint8)
        np.testing.assert_array_equal(pixels, np.full((*(size or (6, 8)), 3), expected))


@pytest.mark.parametrize(("codec", "layout"), [("png", "rgb48be"), ("tiff", "rgb48le"), ("ppm", "rgb48be")])
def test_sixteen_bit_colour_keeps_every_bit(tmp_path, pixels_of, codec, layout):
    original = np.random.default_rng(0).integers(0, 65536, (6, 9, 3), np.uint16)
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width, encoder.pix_fmt = 6, 9, layout
    packets = encoder.encode(av.VideoFrame.from_ndarray(original, layout)) + encoder.encode()
    (tmp_path / f"a.{codec}").write_bytes(b"".join(map(bytes, packets)))
    np.testing.assert_array_equal(pixels_of(tmp_path / f"a.{codec}")[0], original)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_orientation_is_applied(tmp_path, pixels_of, orientation, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)).save(path, exif=exif)
    with Image.open(path) as image:
        np.testing.assert_array_equal(pixels_of(path)[0], ImageOps.exif_transpose(image))


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_truncated_image_is_named(tmp_path, pixels_of, name):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:1500])
    with pytest.raises(InputError, match=name):
        pixels_of(tmp_path / name)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", ["20000 2", "11000 11000", "60000 60000"])
def test_an_absurd_image_is_refused_from_its_header(tmp_path, pixels_of, size):
    (tmp_path / "a.pgm").write_text(f"P5 {size} 255 ")
    with pytest.raises(InputError, match=r"a\.pgm.*limit"):
        pixels_of(tmp_path / "a.pgm")


def test_missing_and_empty_paths_are_named(tmp_path, opened):
    with pytest.raises(InputError, match="nowhere does not exist"):
        opened(tmp_path / "nowhere")
    with pytest.raises(InputError, match="holds no images"):
        opened(tmp_path)


def test_reading_and_scoring_import_no_heavy_library_up_front():
    modules = "sensor_sim.scenes.open, sensor_sim.tasks.registry"
    heavy = "{'scipy.optimize', 'scipy.ndimage', 'skimage', 'trackeval', 'torch', 'numba'}"
    code = f"import sys, {modules}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_cache_is_not_made_to_read_frames_that_the_run_leaves_out(tmp_path, picture, opened):
    paths = [picture(tmp_path / f"{place}.png") for place in range(8)]
    assert opened(tmp_path, skip=3, frames=2).files == [paths[place] for place in (0, 3, 4, 7)]
    assert opened(tmp_path).files == paths
