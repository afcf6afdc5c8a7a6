import numpy as np
import pytest

import sensor_sim
from sensor_sim.errors import InputError
from sensor_sim.scenes.contract import Role

LABELS = "1,1,11,21,10.5,20,1,1,1\n1,2,31,1,5,5,0,7,0.5\n2,1,12,21,10.5,20,1,1,1\n2,3,1,1,5,5,0,3,1\n"
INFO = "[Sequence]\nname=x\nimDir=img1\nframeRate=25\nseqLength=2\nimWidth=64\nimHeight=48\nimExt=.jpg\n"


@pytest.fixture
def sequence(tmp_path, picture):
    def write(name="MOT17-02", labels=LABELS, info=INFO):
        for number in (1, 2):
            picture(tmp_path / name / "img1" / f"{number:06d}.jpg", size=(64, 48))
        (tmp_path / name / "seqinfo.ini").write_bytes(info.encode())
        if labels is not None:
            (tmp_path / name / "gt").mkdir()
            (tmp_path / name / "gt" / "gt.txt").write_bytes(labels.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", "\r"),
        "frame, id, bb_left, bb_top, bb_width, bb_height, conf, class, visibility\n" + LABELS,
        "\n# a comment\n" + LABELS.replace("\n", "\n\n") + ",,,,\n",
        LABELS.replace(",", " , ").strip(),
        LABELS.replace(",", "  "),
        LABELS.replace(",", "\t"),
        LABELS.replace("\n", ",\n"),
        LABELS.replace(",", ";").replace(".", ","),
        LABELS.replace("10.5", '"10.5"'),
        LABELS.replace("1,1,11", "1.0,1.000e+00,11"),
    ],
)
def test_labels_read_the_same_however_they_were_saved(sequence, opened, text):
    (clip,) = opened(sequence(labels=text)).clips
    first, second = clip.labels(0), clip.labels(1)
    assert (first.boxes_xywh.tolist(), first.track_ids.tolist()) == ([[10, 20, 10.5, 20]], [1])
    assert first.truth.roles.tolist() == [Role.SCORED, Role.EXCUSED]
    assert second.truth.roles.tolist() == [Role.SCORED, Role.IGNORED]
    assert second.salience().sum() == second.salience()[20:40, 11:22].size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no labels"),
        ("frame,id,x1,y1,x2,y2\n1,1,1,1,5,5", "line 1: expected"),
        (LABELS[:-7], "line 4: 6 columns"),
        (LABELS + "2,4,1,1", "line 5: expected"),
        (LABELS.replace("31", "nan"), "line 2: expected"),
        ("\n-1,1,1,1,5,5,1,1,1", "line 2: a frame is"),
        ("1,-2,1,1,5,5,1,1,1", "track id"),
        ("1,1,1,1,-5,5,1,1,1", "negative width"),
        ("1,1,1,1,5,5,1,0,1", "column 8"),
        ("1,1,1,1,5,5,1,3,1", "nothing is scored.*labels.txt"),
        (LABELS + LABELS, "line 5: this id is already"),
        ("1,1,900,500,5,5,1,1,1", "outside the 64x48 frames"),
        ("3,1,1,1,5,5,1,1,1", "ends at frame 3"),
    ],
)
def test_wrong_labels_are_refused_with_their_cause(sequence, opened, text, message):
    with pytest.raises(InputError, match=rf"gt\.txt.*{message}"):
        opened(sequence(labels=text))


@pytest.mark.parametrize("tail", ["", ",1", ",1,7.2,3.5,0", ",1,7,3,0", ",1,-1,-1,-1", ",1,-1,-1"])
def test_rows_without_a_class_column_are_pedestrians(sequence, opened, tail):
    (clip,) = opened(sequence(labels=f"1,1,1,1,5,5{tail}")).clips
    assert (len(clip.labels(0).boxes_xywh), len(clip.labels(1).boxes_xywh)) == (1, 0)


@pytest.mark.parametrize(
    "text",
    [
        INFO,
        "\ufeff" + INFO.replace("\n", "\r\n"),
        INFO.lower().replace("=", " = "),
        INFO.replace("\n", "\n  "),
    ],
)
def test_seqinfo_reads_the_same_however_it_was_saved(sequence, opened, text):
    assert opened(sequence(info=text)).clips[0].frame_rate_hz == 25


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("=25", "=fast", "frameRate"),
        ("=25", "=0", "frameRate"),
        ("seqLength=2", "seqLength=3", "seqLength is 3"),
        ("=64", "=1920", "imWidth"),
        ("[Sequence]", "", "seqinfo.ini"),
    ],
)
def test_a_wrong_seqinfo_is_refused(sequence, opened, old, new, message):
    with pytest.raises(InputError, match=message):
        opened(sequence(info=INFO.replace(old, new)))


def test_a_missing_frame_does_not_shift_the_labels(sequence, opened):
    folder = sequence()
    (folder / "img1/000002.jpg").rename(folder / "img1/000003.jpg")
    with pytest.raises(InputError, match="expected frame 2"):
        opened(folder)


def test_the_three_copies_of_mot17_count_once(tmp_path, sequence, opened):
    for detector in ("DPM", "FRCNN", "SDP"):
        sequence(f"train/MOT17-02-{detector}")
        sequence(f"train/MOT17-04-{detector}")
        sequence(f"test/MOT17-01-{detector}", labels=None)

    def names(**settings):
        return [clip.name for clip in opened(tmp_path, **settings).clips]

    assert names() == ["MOT17-02-FRCNN", "MOT17-04-FRCNN"]
    assert names(clips=["MOT17-04"]) == ["MOT17-04-FRCNN"]
    assert names(clips=["MOT17-04-SDP"]) == ["MOT17-04-SDP"]
    assert (names(split="test"), opened(tmp_path, split="test").label_kinds) == (["MOT17-01-FRCNN"], set())


def test_a_video_is_labelled_only_when_asked_but_a_folder_of_them_is_a_split(tmp_path, video, opened):
    path, labels = video(2), tmp_path / "clip.gt.txt"
    labels.write_text(LABELS)
    assert opened(path).label_kinds == set()
    assert "clip.gt.txt lies beside the footage" in opened(path).label_notes[0]
    assert opened(path, ignore_labels=True).label_notes == opened(path, labels=labels).label_notes == ()
    for source in (opened(path, labels=labels), opened(tmp_path)):
        assert (source.label_kinds, source.class_names) == ({"boxes", "tracks"}, {1: "person"})
        assert set(source.files) == {path, labels}
    video(2, "other.mp4")
    with pytest.raises(InputError, match=r"other\.gt\.txt"):
        opened(tmp_path)


@pytest.mark.parametrize(
    ("name", "is_its"),
    [("gt/gt.txt", True), ("clip_labels.json", True), ("clip.xml", True), ("clip2.gt.txt", False)],
)
def test_labels_beside_a_video_are_pointed_out(tmp_path, video, opened, name, is_its):
    (tmp_path / "gt").mkdir()
    (tmp_path / name).write_text(LABELS)
    assert len(opened(video(2)).label_notes) == is_its
    assert len(opened(tmp_path).label_notes) == 1


def test_frames_find_the_labels_above_them(sequence, opened):
    folder = sequence()
    source = opened(folder / "img1")
    assert (source.label_kinds, source.clips[0].frame_rate_hz) == ({"boxes", "tracks"}, 25)
    assert opened(folder / "img1", ignore_labels=True).label_kinds == set()
    (folder / "seqinfo.ini").unlink()
    (folder / "img1").rename(folder / "frames")
    assert opened(folder).label_kinds == opened(folder.parent).label_kinds == {"boxes", "tracks"}
    assert opened(folder / "frames").label_kinds == {"boxes", "tracks"}


def test_frames_before_the_first_row_are_empty_and_the_user_is_told(sequence, opened):
    folder = sequence(labels="2,1,1,1,5,5,1,1,1")
    source = opened(folder)
    assert [len(source.clips[0].labels(index).boxes_xywh) for index in (0, 1)] == [0, 1]
    assert source.label_notes[0].endswith("set source.skip to 1.")
    assert opened(folder, skip=1).label_notes == ()


@pytest.mark.parametrize("frames", [1, 5])
def test_labels_of_another_length_need_a_cap(tmp_path, video, opened, frames):
    (labels := tmp_path / "gt.txt").write_text(LABELS)
    with pytest.raises(InputError, match=f"ends at frame 2, but clip has {frames} frames"):
        opened(video(frames), labels=labels)
    assert opened(video(frames), labels=labels, frames=1).clips[0].frame_count == 1


def test_the_native_and_video_copies_of_real_footage_agree(data, opened):
    (native,) = opened(data / "mot17", skip=17).clips
    (video,) = opened(data / "mot17-video", clips=["MOT17-09"], skip=17, frames=3).clips
    for ours, theirs in zip(native.frames(), video.frames(), strict=True):
        assert np.abs(ours.pixels.astype(int) - theirs.pixels).mean() < 4
        np.testing.assert_array_equal(
            native.labels(ours.source_index).boxes_xywh, video.labels(theirs.source_index).boxes_xywh
        )


class FindsNothing(sensor_sim.Consumer):
    task = "detection"

    def macs(self, frame):
        return 1

    def infer(self, frames):
        return [sensor_sim.Output() for _ in frames]


def test_a_run_warns_of_labels_that_it_does_not_use(tmp_path, video):
    (tmp_path / "clip.gt.txt").write_text(LABELS)
    result = sensor_sim.run({"source.path": video(2), "policy.name": "full"}, consumer=FindsNothing)
    assert any("clip.gt.txt lies beside the footage" in warning for warning in result.summary["warnings"])
