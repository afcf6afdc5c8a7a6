from fractions import Fraction

import av
import numpy as np
import pytest

from sensor_sim.errors import InputError

CONTAINERS = [
    ("clip.mp4", "libx264", {"movflags": "faststart"}),
    ("clip.mov", "libx264", {}),
    ("clip.mkv", "libx264", {}),
    ("clip.webm", "libvpx-vp9", {}),
    ("clip.avi", "mpeg4", {}),
    ("h264.avi", "libx264", {}),
]
STREAMS = [
    ("clip.ts", "libx264", {}),
    ("clip.h264", "libx264", {}),
    ("clip.mpg", "mpeg2video", {}),
    ("parts.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
]


def places(clip):
    """Which frames were shown, from their greys, checked against what the clip announces."""
    frames = list(clip.frames())
    shown = [round(frame.pixels.mean() / 8) for frame in frames]
    assert shown == [frame.source_index for frame in frames] == list(clip.source_indices)
    assert len(shown) == clip.frame_count
    return shown


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8))


@pytest.mark.parametrize(("name", "codec", "muxer"), CONTAINERS + STREAMS)
def test_every_frame_comes_once_at_the_exact_rate(video, opened, name, codec, muxer):
    (clip,) = opened(video(25, name, Fraction(30000, 1001), codec, muxer=muxer)).clips
    assert clip.frame_rate_hz == Fraction(30000, 1001)
    assert places(clip) == places(clip) == list(range(25))


@pytest.mark.parametrize(("name", "codec", "muxer"), [*CONTAINERS, STREAMS[0], STREAMS[-1]])
@pytest.mark.parametrize("share", [0, 0.5, 0.8])
def test_a_truncated_video_is_refused_when_opened(video, opened, name, codec, muxer, share):
    path = video(noise(25), name, codec=codec, muxer=muxer)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share) | 1])
    with pytest.raises(InputError, match=name):
        opened(path)


def test_damage_is_found_every_time(video, opened):
    path = video(noise(25), "clip.ts")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 | 1])
    for _ in range(30):
        with pytest.raises(InputError, match="damaged"):
            opened(path)


@pytest.mark.parametrize(
    ("name", "codec"), [("clip.mp4", "libx264"), ("clip.avi", "mpeg4"), ("clip.mkv", "libx264")]
)
def test_a_cut_between_two_packets_is_refused(video, opened, name, codec):
    path = video(noise(25), name, codec=codec, muxer={"movflags": "faststart"} if "mp4" in name else {})
    with av.open(str(path)) as container:
        end = [packet.pos + packet.size for packet in container.demux() if packet.size][-2]
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(InputError, match="truncated"):
        opened(path)


def test_a_live_recording_states_no_length(video, opened):
    assert places(opened(video(5, "live.mkv", muxer={"live": "1"})).clips[0]) == [0, 1, 2, 3, 4]


def remux(source, target, shift=0, audio_s=0):
    """Copies the packets `shift` frames earlier, as a cut without re-encoding does, and adds silence."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        audio = new.add_stream("aac", 8000, layout="mono") if audio_s else None
        for packet in old.demux():
            if packet.size:
                packet.pts, packet.dts = (tick - shift * packet.duration for tick in (packet.pts, packet.dts))
                packet.stream = stream
                new.mux(packet)
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * audio_s), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            new.mux(audio.encode(silence) + audio.encode())
    return target


def test_frames_that_an_edit_list_hides_are_not_counted(video, pixels_of, tmp_path):
    frames = pixels_of(remux(video(12), tmp_path / "cut.mp4", shift=3))
    assert [round(pixels.mean() / 8) for pixels in frames] == list(range(3, 12))


@pytest.mark.parametrize("name", ["sound.mp4", "sound.mkv"])
def test_sound_that_outlasts_the_picture_is_no_truncation(video, opened, tmp_path, name):
    (clip,) = opened(remux(video(25, rate=60), tmp_path / name, audio_s=2)).clips
    assert places(clip) == list(range(25))


def test_damage_is_not_painted_over(video, pixels_of):
    path = video(noise(25))
    content = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        packet = list(container.demux())[12]
    content[packet.pos + 5 : packet.pos + packet.size] = bytes(packet.size - 5)
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"clip\.mp4"):
        pixels_of(path)


@pytest.mark.parametrize("name", ["notes.txt", "notes.mp4"])
def test_text_is_not_a_video(tmp_path, opened, name):
    (tmp_path / name).write_text("Some words.\n" * 500)
    with pytest.raises(InputError, match=name):
        opened(tmp_path / name)


@pytest.mark.parametrize(
    ("rate", "expected"),
    [(5, [2, 4, 6]), (4, [2, 4, 7]), (15, [2, 2, 3, 4, 4, 5, 6, 6, 7]), (0.5, [2]), (10, [2, 3, 4, 5, 6, 7])],
)
def test_another_rate_takes_the_frame_on_show(video, opened, rate, expected):
    (clip,) = opened(video(10), rate=rate, skip=2, frames=6).clips
    assert (places(clip), clip.frame_rate_hz) == (expected, rate)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_a_variable_rate_is_evened_out_by_timestamps(video, opened, name):
    path = video(9, name, times_ms=[0, 100, 200, 300, 602, 700, 750, 800, 900])
    (clip,) = opened(path).clips
    assert clip.frame_rate_hz == pytest.approx(10, rel=0.03)
    assert places(opened(path, rate=10).clips[0]) == [0, 1, 2, 3, 3, 3, 4, 5, 7, 8]
    assert places(opened(path, rate=10, skip=3, frames=2).clips[0]) == [3, 3, 3, 4]


def test_a_millisecond_clock_does_not_round_a_variable_rate(video, opened):
    times_ms = [round(place * 100 / 3) for place in range(30) if place % 10 < 7]
    (clip,) = opened(video(len(times_ms), "clip.mkv", rate=21, times_ms=times_ms)).clips
    assert clip.frame_rate_hz == 30


def test_a_colour_matrix_that_cannot_be_applied_is_refused_on_opening(video, opened):
    with pytest.raises(InputError, match="colour matrix"):
        opened(video(1, options={"x264-params": "colormatrix=YCgCo"}))


def test_jittery_timestamps_lose_no_frame(video, opened):
    times_ms = [round(place * 100 / 3) + (0, 2, -2)[place % 3] for place in range(28)]
    (clip,) = opened(video(28, rate=30, times_ms=times_ms)).clips
    assert places(clip) == list(range(28))
    assert clip.frame_rate_hz == pytest.approx(30, rel=0.02)


@pytest.mark.parametrize(
    ("rotation", "corner"), [(0, (0, 0)), (90, (-1, 0)), (180, (-1, -1)), (-90, (0, -1))]
)
def test_rotation_is_applied_before_resizing(video, pixels_of, rotation, corner):
    frame = np.zeros((48, 64, 3), np.uint8)
    frame[:16, :16] = 255
    path = video([frame], rotation=rotation)
    for size, shape in ((None, (64, 48) if rotation % 180 else (48, 64)), ((20, 30), (20, 30))):
        (pixels,) = pixels_of(path, size, fit="stretch")
        assert pixels.shape == (*shape, 3)
        assert pixels.flags.c_contiguous
        assert pixels[corner].min() > 240


def test_a_frame_is_not_reused_while_a_view_of_it_is_held(video, opened):
    corners = [frame.pixels[:2, :2].reshape(2, 6) for frame in opened(video(12)).clips[0].frames()]
    assert [round(corner.mean() / 8) for corner in corners] == list(range(12))


def test_odd_dimensions_and_lossless_pixels_survive(video, pixels_of):
    frames = [frame[:37, :51].copy() for frame in noise(3)]
    decoded = pixels_of(video(frames, "vidéo 12:30.mkv", codec="ffv1", pix_fmt="bgr0"))
    np.testing.assert_array_equal(decoded, frames)
    assert decoded[0].flags.c_contiguous


def test_ten_bit_video_keeps_its_depth(video, pixels_of):
    ramp = np.broadcast_to(np.linspace(0, 65535, 800).astype(np.uint16)[None, :, None], (16, 800, 3)).copy()
    (pixels,) = pixels_of(video([ramp], "deep.mkv", codec="ffv1", pix_fmt="yuv420p10le"))
    assert pixels.dtype == np.uint16
    assert len(np.unique(pixels[8, :, 1])) > 600
    np.testing.assert_allclose(pixels, ramp, atol=400)


@pytest.mark.parametrize(
    ("colorspace", "kr", "kb"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593)]
)
@pytest.mark.parametrize("full_range", [False, True])
def test_the_tagged_matrix_and_range_are_used(video, pixels_of, colorspace, kr, kb, full_range):
    red, green, blue = rgb = np.array([220, 60, 30]) / 255
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    chroma = np.array([(blue - luma) / (2 - 2 * kb), (red - luma) / (2 - 2 * kr)])
    yuv = [255 * luma, *(128 + 255 * chroma)] if full_range else [16 + 219 * luma, *(128 + 224 * chroma)]
    frame = np.full((48, 64, 3), np.round(yuv), np.uint8)
    tags = {"colorspace": colorspace, "color_range": 2 if full_range else 1}
    (pixels,) = pixels_of(video([frame], layout="yuv444p", tags=tags))
    np.testing.assert_allclose(pixels[24, 32], rgb * 255, atol=3)


def test_a_stated_rate_overrides_the_files(video, opened):
    assert places(opened(video(6), rate=10, frame_rate=20).clips[0]) == [0, 2, 4]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"skip": 3}, "source.skip"),
        ({"kind": "stills"}, "source.kind"),
        ({"split": "val"}, "source.split"),
        ({"clips": ["clop"]}, "Did you mean 'clip'"),
        ({"labels": "nowhere.txt"}, "source.labels"),
        ({"rate": 10**9}, "sensor.frame_rate"),
        ({"size": (16385, 2)}, "16384"),
        ({"size": (12000, 12000)}, "100 million"),
    ],
)
def test_settings_that_do_not_fit_are_named(video, opened, settings, message):
    with pytest.raises(InputError, match=message):
        opened(video(3), **settings)
