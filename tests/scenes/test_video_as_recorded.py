"""Video as cameras and editors leave it: cut, joined, piped, mirrored, anamorphic and HDR."""

import av
import numpy as np
import pytest

from sensor_sim.errors import InputError
from sensor_sim.execution.cache import Cache, key_of
from sensor_sim.scenes import video_scan

OPEN_GOPS = [
    ("libx264", {"x264-params": "keyint=8:min-keyint=8:scenecut=0:open-gop=1:bframes=3:b-adapt=0"}),
    ("libx265", {"x265-params": "keyint=8:min-keyint=8:scenecut=0:open-gop=1:log-level=none"}),
    ("mpeg2video", {"g": "8", "bf": "2", "qmax": "3"}),
]


def greys(frames):
    return [round(pixels.mean() / 8) for pixels in frames]


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8))


def copy(source, target, keep):
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for place, packet in enumerate(old.demux()):
            if packet.size and keep(place):
                packet.stream = stream
                new.mux(packet)
    return target


@pytest.mark.parametrize(("codec", "options"), OPEN_GOPS)
@pytest.mark.parametrize("suffix", ["ts", "mkv", "mp4"])
def test_a_cut_between_keyframes_gives_the_frames_that_ffmpeg_gives(
    video, pixels_of, tmp_path, codec, options, suffix
):
    whole = video(25, f"whole.{suffix}", rate=25, codec=codec, options=options)
    cut = copy(whole, tmp_path / f"cut.{suffix}", lambda place: place > 2)
    with av.open(str(cut)) as container:
        expected = greys(frame.to_ndarray(format="rgb24") for frame in container.decode())
    assert greys(pixels_of(cut)) == expected
    assert 8 < len(expected) < 22


@pytest.mark.parametrize(
    ("suffix", "codec"), [("ts", "libx264"), ("ts", "mpeg2video"), ("mpg", "mpeg2video"), ("h264", "libx264")]
)
def test_joined_files_play_one_after_the_other(video, opened, tmp_path, suffix, codec):
    parts = [video(count, f"{count}.{suffix}", rate=25, codec=codec).read_bytes() for count in (13, 20)]
    (joined := tmp_path / f"joined.{suffix}").write_bytes(b"".join(parts))
    (clip,) = opened(joined).clips
    assert (greys(f.pixels for f in clip.frames()), clip.frame_rate_hz) == ([*range(13), *range(20)], 25)


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_stretch_lost_from_a_broadcast_is_refused(video, opened, codec):
    content = (path := video(noise(25), "clip.ts", rate=25, codec=codec)).read_bytes()
    middle = len(content) // 188 // 4 * 188
    path.write_bytes(content[:middle] + content[middle + 5 * 188 :])
    with pytest.raises(InputError, match="damaged"):
        opened(path)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [("a.mp4", "libx264", "yuv420p"), ("a.avi", "mpeg4", "yuv420p"), ("a.avi", "mjpeg", "yuvj420p")],
)
def test_damage_is_refused_on_opening_if_the_run_would_reach_it(video, opened, name, codec, pix_fmt):
    content = bytearray((path := video(noise(40), name, codec=codec, pix_fmt=pix_fmt)).read_bytes())
    with av.open(str(path)) as container:
        packet = list(container.demux())[35]
    length = packet.size // 2
    content[packet.pos + length : packet.pos + 2 * length] = b"\xff\x00" * (length // 2) + bytes(length % 2)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged near frame"):
        opened(path)
    assert len(list(opened(path, frames=3).clips[0].frames())) == 3


LATE_STARTS = [
    *OPEN_GOPS[:2],
    ("libx264", {"x264-params": "keyint=8:bframes=3:b-adapt=0"}),
    ("libx264", {"x264-params": "keyint=8:intra-refresh=1:scenecut=0"}),
]


@pytest.mark.parametrize(("codec", "options"), LATE_STARTS)
@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_a_late_start_gives_the_frames_of_a_whole_pass(video, pixels_of, tmp_path, codec, options, suffix):
    frames = [np.roll(noise(1)[0], place, axis=1) // 8 + place for place in range(130)]
    whole = video(frames, f"whole.{suffix}", rate=25, codec=codec, options=options)
    for path in (whole, copy(whole, tmp_path / f"cut.{suffix}", lambda place: place > 2)):
        expected = pixels_of(path)
        for skip in (103, 104, 109):
            np.testing.assert_array_equal(pixels_of(path, skip=skip, frames=3), expected[skip : skip + 3])
        np.testing.assert_array_equal(pixels_of(path, skip=110), expected[110:])


def test_frames_long_before_the_first_that_is_used_are_not_decoded(video, opened):
    content = bytearray((path := video(noise(130), options={"g": "10"})).read_bytes())
    with av.open(str(path)) as container:
        packet = list(container.demux())[55]
    content[packet.pos + 5 : packet.pos + packet.size] = bytes(packet.size - 5)
    path.write_bytes(content)
    assert [frame.source_index for frame in opened(path, skip=128).clips[0].frames()] == [128, 129]
    with pytest.raises(InputError, match="damaged near frame"):
        opened(path, skip=50)


def test_a_cache_spares_the_check_until_the_file_changes(video, pixels_of, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSOR_SIM_CACHE", str(tmp_path / "cache"))
    path, cache = video(5, times_ms=[0, 100, 200, 500, 600]), Cache()
    with video_scan.scans_kept(lambda key, compute: cache.remember(key_of(key), compute)):
        with monkeypatch.context() as patch:
            first = greys(pixels_of(path))
            patch.delattr(video_scan, "_scan")
            assert greys(pixels_of(path)) == first == [0, 1, 2, 2, 2, 3, 4]
        assert len(pixels_of(video(3))) == 3


def test_an_avi_written_to_a_pipe_states_no_size(video, pixels_of):
    content = (path := video(5, "clip.avi", codec="mpeg4")).read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:])
    assert greys(pixels_of(path)) == [0, 1, 2, 3, 4]


def test_the_empty_frames_of_an_avi_count_as_frames(video, opened, tmp_path):
    path = copy(
        video(8, "all.avi", codec="mjpeg", pix_fmt="yuvj420p"),
        tmp_path / "gaps.avi",
        lambda p: p not in (3, 4),
    )
    frames = list(opened(path).clips[0].frames())
    assert greys(frame.pixels for frame in frames) == [0, 1, 2, 2, 2, 5, 6, 7]
    assert [frame.source_index for frame in frames] == list(range(8))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [False, True])
def test_the_display_matrix_turns_and_mirrors(video, pixels_of, degrees, mirror):
    (frame,) = noise(1)
    expected = np.rot90(frame, degrees // 90)[:, :: -1 if mirror else 1]
    path = video([frame], "a.mov", codec="png", pix_fmt="rgb24", rotation=degrees, mirror=mirror)
    np.testing.assert_array_equal(pixels_of(path)[0], expected)


def test_a_cover_or_a_thumbnail_is_not_the_video(tmp_path, pixels_of):
    with av.open(str(path := tmp_path / "three.mkv"), "w") as container:
        shapes = [(1, 512), (4, 16), (4, 32)]
        streams = [container.add_stream("ffv1", 10, width=side, height=side) for _, side in shapes]
        for stream, (count, side) in zip(streams, shapes, strict=True):
            for _ in range(count):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((side, side, 3), np.uint8))))
            container.mux(stream.encode())
    assert np.shape(pixels_of(path)) == (4, 32, 32, 3)


def test_oblong_pixels_are_made_square_and_their_labels_with_them(video, opened, tmp_path):
    (labels := tmp_path / "gt.txt").write_text("1,1,11,11,10,10")
    (clip,) = opened(video(1, options={"x264-params": "sar=2/1"}), labels=labels).clips
    assert next(clip.frames()).pixels.shape == (48, 128, 3)
    assert clip.labels(0).boxes_xywh.tolist() == [[20, 10, 20, 10]]


# ITU-R BT.2408 puts an 18% grey card at 38% of either signal: 26 of 203 nits in PQ. sRGB red is
# (0.6274, 0.0691, 0.0164) in BT.2020, and is here a quarter of white: HLG's sqrt(3 x 0.265 x light).
@pytest.mark.parametrize(
    ("curve", "signal", "expected"),
    [(18, [0.378] * 3, [118] * 3), (16, [0.38] * 3, [100] * 3), (18, [0.3531, 0.1172, 0.0571], [137, 0, 0])],
)
def test_hdr_curves_and_primaries_are_applied(video, pixels_of, curve, signal, expected):
    frame = np.full((16, 16, 3), np.multiply(signal, 65535), np.uint16)
    path = video(
        [frame], "a.mkv", codec="ffv1", pix_fmt="gbrp16le", tags={"color_trc": curve, "color_primaries": 9}
    )
    np.testing.assert_allclose(pixels_of(path)[0][8, 8] / 257, expected, atol=1.5)


def test_hdr_highlights_stay_apart(video, pixels_of):
    frame = np.full((16, 3, 3), np.multiply([[0.75], [0.85], [1]], 65535), np.uint16)
    (pixels,) = pixels_of(video([frame], "a.mkv", codec="ffv1", pix_fmt="gbrp16le", tags={"color_trc": 18}))
    white, brighter, peak = pixels[0, :, 1] / 257
    assert 240 < white < brighter - 3 < peak - 3
