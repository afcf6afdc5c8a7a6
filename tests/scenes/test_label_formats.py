"""One box of a car, at (4, 2) and 8 by 6 in a photo of 20 by 10, as each tool exports it."""

import json

import pytest
from PIL import ExifTags, Image

from sensor_sim.errors import InputError

BOX = [4, 2, 8, 6]
YOLO = "1 0.4 0.5 0.4 0.6\n"
NAMES = "names: [person, car]\n"
VOC = (
    "<annotation><size><width>20</width><height>10</height></size><object><name>car</name><part><bndbox/></part>"
    "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>12</xmax><ymax>8</ymax></bndbox></object></annotation>"
)


def coco(name="a.png", image_id=1, category_id=2, parent="person"):
    return json.dumps(
        {
            "images": [{"id": image_id, "file_name": name, "width": 20, "height": 10}],
            "annotations": [{"image_id": str(image_id), "category_id": category_id, "bbox": BOX}],
            "categories": [{"id": 0, "name": parent}, {"id": category_id, "name": "car"}],
        }
    )


EXPORTS = {
    "ultralytics": {
        "data.yaml": "path: /data/set\ntrain: images/train\nval: images/val\nnames: {0: person, 1: car}",
        "images/train/b.png": None,
        "images/val/a.png": None,
        "labels/val/a.txt": YOLO,
    },
    "roboflow yolo": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n" + NAMES,
        "train/images/b.png": None,
        "valid/images/a.png": None,
        "valid/labels/a.txt": "1 0.2 0.2 0.6 0.2 0.5 0.8",
    },
    "cvat ultralytics": {
        "data.yaml": "path: .\nTrain: Train.txt\n" + NAMES,
        "Train.txt": "data/images/Train/a.png\n",
        "images/Train/a.png": None,
        "labels/Train/a.txt": YOLO.replace("\n", " 7\r\n"),
    },
    "pose": {
        "data.yaml": "val: [images]\nkpt_shape: [1, 2]\n" + NAMES,
        "images/a.png": None,
        "labels/a.txt": YOLO.replace("\n", " 0.9 0.9"),
    },
    "nested yolo": {"classes.txt": "person\ncar", "images/day/a.png": None, "labels/day/a.txt": YOLO},
    "mmdetection": {"val/a.png": None, "annotations/val.json": coco(), "annotations/train.json": "{}"},
    "from a mac": {"ae\u0301.png": None, "export.json": coco("a\u00e9.png")},
    "darknet": {"obj.names": "person\ncar\n", "obj_train_data/a.png": None, "obj_train_data/a.txt": YOLO},
    "cvat yolo with splits": {
        "obj.names": "person\ncar\n",
        "obj_Train_data/b.png": None,
        "obj_Validation_data/a.png": None,
        "obj_Validation_data/a.txt": YOLO,
    },
    "label studio yolo": {"classes.txt": "person\ncar", "images/a.png": None, "labels/a.txt": YOLO},
    "labelimg": {"classes.txt": "\ufeffperson\r\ncar\r\n", "a.png": None, "a.txt": YOLO},
    "voc": {
        "ImageSets/Main/val.txt": "a\n",
        "ImageSets/Main/car_val.txt": "a 1\n",
        "JPEGImages/a.png": None,
        "JPEGImages/b.png": None,
        "Annotations/a.xml": VOC.format(5, 3),
        "Annotations/b.xml": VOC.format(1, 1),
    },
    "cvat voc": {"JPEGImages/a.png": None, "Annotations/a.xml": VOC.format("4.0", "2.0")},
    "roboflow voc": {"train/b.png": None, "valid/a.png": None, "valid/a.xml": VOC.format(5, 3)},
    "roboflow coco": {"valid/a.png": None, "valid/_annotations.coco.json": coco(parent="car")},
    "cvat coco": {"images/default/a.png": None, "annotations/instances_default.json": coco()},
    "label studio coco": {"images/a.png": None, "result.json": coco("..\\..\\media\\upload\\7\\a.png")},
    "label studio url": {"images/a b.png": None, "result.json": coco("/data/local-files/?d=set%5Ca%20b.png")},
    "text ids": {"a.png": None, "export.json": coco(image_id="ck9x", category_id="vehicle-1")},
}


@pytest.fixture
def written(tmp_path, picture):
    def write(files):
        for name, text in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            picture(path, size=(20, 10)) if text is None else path.write_bytes(text.encode())
        return tmp_path

    return write


def objects(source):
    labels = [clip.labels(index) for clip in source.clips for index in clip.source_indices]
    return [
        [
            (source.class_names[key], box.round(6).tolist())
            for key, box in zip(x.class_ids, x.boxes_xywh, strict=True)
        ]
        for x in labels
    ]


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_is_read_from_its_root_its_images_or_one_image(written, opened, tool):
    root = written(EXPORTS[tool])
    (image,) = root.rglob("a*.png")
    assert objects(source := opened(root)) == [[("car", BOX)]]
    assert (source.kind, list(source.class_names.values()).count("car")) == ("stills", 1)
    assert {path.suffix for path in source.files} > {".png"}
    assert objects(opened(image.parent))[0] == objects(opened(image))[0] == [("car", BOX)]
    assert opened(image.parent, ignore_labels=True).label_kinds == set()


@pytest.mark.parametrize(
    ("name", "text"), [("labels/a.txt", YOLO), ("Annotations/a.xml", VOC.format(5, 3)), ("set.json", coco())]
)
def test_the_only_folder_of_images_may_have_any_name(written, opened, name, text):
    root = written({"photos/a.png": None, "classes.txt": "person\ncar", name: text})
    assert objects(opened(root)) == [[("car", BOX)]]


NESTED_COCO = {"images/default/day/a.png": None, "annotations/instances_default.json": coco("day/a.png")}


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("", {"Images/a.png": None, "Labels/a.txt": YOLO, "classes.txt": "person\ncar"}),
        ("imgs", {"imgs/a.png": None, "xmls/a.xml": VOC.format(5, 3)}),
        ("", {"VOC2012/JPEGImages/a.png": None, "VOC2012/Annotations/a.xml": VOC.format(5, 3)}),
        ("", {"val/a.png": None, "val.json": coco(), "train/b.png": None, "train.json": coco("b.png")}),
        ("images", NESTED_COCO),
        ("images/default", NESTED_COCO),
        (
            "my.yaml",
            {
                "my.yaml": "path: /content/set\nval: images\n" + NAMES,
                "datasets/set/images/a.png": None,
                "datasets/set/labels/a.txt": YOLO,
            },
        ),
    ],
)
def test_layouts_that_people_make_themselves_are_read(written, opened, path, files):
    assert objects(opened(written(files) / path)) == [[("car", BOX)]]


def test_an_export_keeps_the_folders_that_were_uploaded(written, opened):
    files = {"ImageSets/Main/default.txt": "night/a\nday/a"}
    for inner, left in (("day", 5), ("night", 9)):
        files |= {f"JPEGImages/{inner}/a.png": None, f"Annotations/{inner}/a.xml": VOC.format(left, 3)}
    source = opened(written(files))
    assert objects(source) == [[("car", [8, 2, 4, 6])], [("car", BOX)]]
    assert [clip.name for clip in source.clips] == ["JPEGImages/night/a.png", "JPEGImages/day/a.png"]


def test_text_for_each_image_in_a_folder_of_any_name_is_neither_used_nor_passed_over(written, opened):
    root = written({"images/a.png": None, "predictions/a.txt": YOLO})
    with pytest.raises(InputError, match="looks like labels"):
        opened(root)
    source = opened(root / "images")
    assert not source.label_kinds and source.label_notes[0].startswith("a.txt lies beside")


@pytest.mark.parametrize(("name", "advice"), [("export.zip", "Unpack"), ("set.json", "source.labels")])
def test_an_archive_or_labels_as_the_path_get_advice(written, opened, name, advice):
    with pytest.raises(InputError, match=advice):
        opened(written({name: coco()}) / name)


def test_a_split_outside_the_set_is_not_taken_for_a_folder_of_the_same_name_inside(written, opened):
    inside = {"set/data.yaml": "train: images\nval: ../more/images\n" + NAMES, "set/images/b.png": None}
    root = written(inside | {"more/images/a.png": None, "more/labels/a.txt": YOLO})
    assert objects(opened(root / "set")) == [[("car", BOX)]]


def test_boxes_in_what_passes_for_class_folders_are_pointed_out(written, opened):
    root = written({"day/a.png": None, "day/a.txt": YOLO, "night/b.png": None})
    assert opened(root).label_notes[0].startswith("a.txt lies beside")


def test_a_folder_of_labels_may_lie_anywhere_and_classes_may_lack_names(written, opened):
    root = written({"photos/a.png": None, "photos/b.png": None, "boxes/a.txt": YOLO})
    assert objects(opened(root / "photos", labels=root / "boxes", classes={1: "car"})) == [[("car", BOX)], []]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "1 8 5 8 6", "line 1: .* not pixels"),
        ("a.txt", "\n2 0.5 0.5 0.1 0.1", "line 2: class 2 is not among the 2"),
        ("a.txt", "a photo of a car", "expected YOLO's.*ignore_labels"),
        ("a.txt", "", "Nothing can be scored.*no boxes"),
        ("a.xml", VOC.format(5, 3)[:-9], "not Pascal VOC"),
        ("a.xml", VOC.format(15, 3), "ends before it starts"),
        ("a.xml", VOC.format(5, 3).replace("<part>", "<difficult>1</difficult><part>"), "marked difficult"),
        ("b.json", coco().replace('"bbox"', '"iscrowd": 1, "bbox"'), "crowd region"),
        ("b.json", coco()[:60], "not valid JSON"),
        ("b.json", coco().replace("car", ""), "empty name"),
        ("result.json", "", "looks like labels"),
        ("a.json", '{"shapes": []}', r"a\.json looks like labels"),
        ("_annotations.csv", "filename,xmin", "looks like labels"),
        ("project-1.json", '[{"type": "rectanglelabels"}]', "looks like labels"),
    ],
)
def test_labels_beside_images_are_never_passed_over(written, opened, name, text, message):
    with pytest.raises(InputError, match=message):
        opened(written({"a.png": None, "classes.txt": "person\ncar", name: text}))


def test_classes_are_renamed_joined_and_left_out(written, opened):
    rows = "".join(f"{key}{YOLO[1:]}" for key in range(3))
    root = written({"a.png": None, "a.txt": rows, "classes.txt": "van\ncar\ncone"})
    source = opened(root, classes={"Van": "car", "cone": None})
    assert (objects(source), source.class_names) == ([[("car", BOX)] * 2], {0: "car"})
    with pytest.raises(InputError, match=r"source\.classes.*Did you mean 'cone'"):
        opened(root, classes={"cones": None})


def test_labelled_frames_are_a_clip_with_cvats_tracks(written, opened):
    labels = json.loads(coco("10.png").replace('"bbox"', '"attributes": {"track_id": 5}, "bbox"'))
    labels["images"].append({"id": 2, "file_name": "9.png"})
    source = opened(written({"9.png": None, "10.png": None, "x.json": json.dumps(labels)}), kind="clip")
    assert (objects(source), source.label_kinds) == ([[], [("car", BOX)]], {"boxes", "tracks"})


def test_boxes_that_fit_a_photo_either_way_round_need_a_choice(written, opened):
    root = written({"x.json": coco("a.jpg").replace(str(BOX), "[1, 1, 5, 5]")})
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (20, 10)).save(root / "a.jpg", exif=exif)
    with pytest.raises(InputError, match=r"source\.exif_rotation.*disagree on rotation"):
        opened(root).clips[0]
    assert [opened(root, exif_rotation=choice).clips[0].width for choice in ("apply", "ignore")] == [10, 20]


@pytest.mark.parametrize(
    ("stems", "rows", "labelled"),
    [
        (["000000", "000001", "000002"], [1], [1]),
        (["000000", "000001", "000002"], [1, 3], [0, 2]),
        (["frame_000000", "frame_000001", "frame_000002"], [1], [0]),
        (["000301", "000302", "000303"], [1, 302, 500], [1]),
        (["000301", "000302", "000303"], [1], [0]),
        (["a", "b", "c"], [0, 2], [0, 2]),
    ],
)
def test_mot_rows_find_their_frames(written, opened, stems, rows, labelled):
    files = dict.fromkeys(f"img1/{stem}.png" for stem in stems)
    root = written(files | {"gt/gt.txt": "".join(f"{row},walker-a,5,3,8,6\n" for row in rows)})
    assert [place for place, found in enumerate(objects(opened(root))) if found] == labelled


@pytest.mark.parametrize(("track", "kinds"), [(0, {"boxes", "tracks"}), (-1, {"boxes"})])
def test_cvat_names_the_classes_of_mot_rows(written, opened, track, kinds):
    rows = f"1,{track},5,3,8,6,1,1,1.0\n1,-1,5,3,8,6,1,2,1.0\n"
    source = opened(written({"img1/000001.png": None, "gt/gt.txt": rows, "gt/labels.txt": "car\nperson\n"}))
    assert (objects(source), source.label_kinds) == ([[("car", BOX), ("person", BOX)]], kinds)


def test_mot_text_beside_frames_labels_them(written, opened):
    assert objects(opened(written({"1.png": None, "gt.txt": "1,1,5,3,8,6"}))) == [[("person", BOX)]]


def test_mot_text_labels_each_of_several_folders_of_frames(written, opened):
    root = written({"a/1.png": None, "a/gt.txt": "1,1,5,3,8,6", "b/1.png": None, "b.gt.txt": "1,1,5,3,8,6"})
    assert objects(opened(root, kind="clip")) == [[("person", BOX)]] * 2
