import csv
import io
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import eigenvote
from eigenvote import Detections, EigenvoteError, InputError, UsageError
from eigenvote.evaluation.saved import read_detections
from eigenvote.evaluation.writers import WRITERS

BOX, ELSEWHERE = (10, 20, 50, 80), (100, 100, 140, 160)
FORMATS = ["jsonl", "csv", "coco"]


def found(*rows, label="cat", **columns):
    table = np.array(rows, float).reshape(-1, 5)
    return Detections(table[:, :4], table[:, 4], label, **columns)


def written(format, *entries):
    writer = WRITERS[format](text := io.StringIO())
    for image, detections in entries:
        writer.write(str(image), detections)
    writer.close()
    return text.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "saved").write_bytes(text.encode(encoding))
        return tmp_path / "saved"

    return save


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["cat", "=1+1", "'quoted", '猫, "big"\nand small', "007"])
def test_what_is_written_reads_back_the_same(format, name, dataset_of, save):
    dataset = dataset_of({"empty.jpg": [], f"{name}.jpg": [(*BOX, name, False)]})
    original = found((*BOX, 0.1 + 1e-12), (1.25, 2.5, 3.75, 5, 0.1), label=name)
    text = written(format, ("empty.jpg", found()), (f"{name}.jpg", original))
    (nothing, read), remarks = read_detections(save(text), dataset)
    assert (nothing, remarks) == ({}, [])
    assert read[name].boxes.tolist() == original.boxes.tolist()
    assert read[name].scores.tolist() == original.scores.tolist()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(format, encoding, dataset_of, save):
    text = written(format, ("a.jpg", found((*BOX, 1)))).replace("\n", "\r\n\r\n")
    assert eigenvote.evaluate(save(text, encoding), dataset_of({"a.jpg": [(*BOX, "cat", False)]})).ap == 1


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-x", "@x", "\t=1", " =1"])
def test_no_csv_cell_is_a_formula(name):
    (row,) = csv.DictReader(io.StringIO(written("csv", (name, found((*BOX, -2), label=name)))))
    assert row["image"] == row["label"] == "'" + name
    assert float(row["score"]) == -2


def test_coco_results_hold_corner_and_size_with_no_shift():
    (result,) = json.loads(written("coco", ("a.jpg", found((*BOX, 1)))))
    assert result["bbox"] == [10, 20, 40, 60]


@pytest.mark.parametrize("format", [*FORMATS, "table"])
def test_extra_columns_appear_in_every_format(format):
    extras = {"scales": [1.25], "angles": [-33.0], "views": [17], "visible": [0.75]}
    text = written(format, ("a.jpg", found((*BOX, 1), **{k: np.array(v) for k, v in extras.items()})))
    assert all(word in text for word in ("scale", "angle", "view", "visible", "1.25", "-33", "17", "0.75"))


def test_plain_coco_results_are_read_by_the_datasets_ids(dataset_of, save):
    dataset = dataset_of({"a.jpg": [(*BOX, "cat", False)], "b.jpg": [(*BOX, "dog", False)]})
    results = [{"image_id": 101, "category_id": 8, "bbox": [10, 20, 40, 60], "score": 1}]
    report = eigenvote.evaluate(save(json.dumps(results)), dataset)
    assert {label: ranking.ap for label, ranking in report.rankings.items()} == {"dog": 1}


def test_an_empty_list_of_results_is_an_ap_of_zero(dataset_of, save):
    report = eigenvote.evaluate(save("[]"), dataset_of({"a.jpg": [(*BOX, "cat", False)]}))
    assert (report.ap, report.f1, len(report.misses)) == (0, 0, 1)
    assert "all-point" in repr(report) and "IoU 0.5" in repr(report)
    json.dumps(report.as_dict(), allow_nan=False)


def test_images_of_one_name_are_told_apart_by_their_folders(dataset_of, save):
    dataset = dataset_of({"x/a.jpg": [(*BOX, "cat", False)], "y/a.jpg": [(*ELSEWHERE, "cat", False)]})
    text = written("jsonl", (r"C:\old\y\a.jpg", found((*ELSEWHERE, 1))), ("old/x/a.jpg", found((*BOX, 1))))
    assert eigenvote.evaluate(save(text), dataset).ap == 1
    with pytest.raises(InputError, match="any of 2 images"):
        eigenvote.evaluate(save(written("jsonl", ("a.jpg", found((*BOX, 1))))), dataset)


def test_another_file_of_the_same_name_is_not_the_datasets_image_but_a_copy_is(dataset_of, save, tmp_path):
    for folder, content in {"test": "one", "copy": "one", "train": "two"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.jpg").write_text(content)
    dataset = dataset_of({"a.jpg": [(*BOX, "cat", False)]}, folder=tmp_path / "test")
    copy, other = ((tmp_path / folder / "a.jpg", found((*BOX, 1))) for folder in ("copy", "train"))
    assert eigenvote.evaluate(save(written("jsonl", copy)), dataset).ap == 1
    with pytest.raises(InputError, match="none of its images"):
        eigenvote.evaluate(save(written("jsonl", other)), dataset)


def test_images_on_one_side_only_are_remarked_on(dataset_of, save):
    dataset = dataset_of({name: [(*BOX, "cat", False)] for name in ("a.jpg", "b.jpg")})
    report = eigenvote.evaluate(
        save(written("jsonl", ("a.jpg", found((*BOX, 1))), ("z.jpg", found()))), dataset
    )
    assert report.ap == 0.5
    assert ["z.jpg" in report.remarks[0], "finding nothing: 1 image" in report.remarks[1]] == [True, True]


def test_an_image_that_is_listed_twice_is_scored_once_against_all_its_objects(dataset_of, save):
    dataset = dataset_of({"a.jpg": [(*BOX, "cat", False)]})
    dataset.samples.extend(dataset_of({"a.jpg": [(*BOX, "cat", False), (*ELSEWHERE, "cat", False)]}).samples)
    report = eigenvote.evaluate(save(written("jsonl", ("a.jpg", found((*BOX, 2), (*ELSEWHERE, 1))))), dataset)
    assert (report.ap, report.rankings["cat"].objects, len(report.samples)) == (1, 2, 1)


def test_labels_pair_up_only_when_there_is_no_doubt(dataset_of, save):
    one = dataset_of({"a.jpg": [(*BOX, "cat", False)]})
    two = dataset_of({"a.jpg": [(*BOX, "cat", False), (*ELSEWHERE, "dog", False)]})
    path = save(written("jsonl", ("a.jpg", found((*BOX, 1), label="object"))))
    assert eigenvote.evaluate(path, one).ap == eigenvote.evaluate(path, two, label="cat").ap == 1
    with pytest.raises(UsageError, match="cat, dog"):
        eigenvote.evaluate(path, two)
    path = save(written("jsonl", ("a.jpg", found((*BOX, 1), label="dog"))))
    assert eigenvote.evaluate(path, two, label="cat").ap == 0


def test_mistakes_are_listed_worst_first_and_leave_ignored_boxes_out(dataset_of, save):
    third = (150, 0, 190, 60)
    dataset = dataset_of({"a.jpg": [(*BOX, "cat", False), (*ELSEWHERE, "cat", False), (*third, "cat", True)]})
    detections = found((*third, 9), (0, 150, 9, 160, 7), (0, 170, 9, 180, 5), (*BOX, 2), (0, 0, 5, 5, 1))
    report = eigenvote.evaluate(save(written("csv", ("a.jpg", detections))), dataset, threshold=5)
    assert [(tuple(miss.box), miss.score) for miss in report.misses] == [(ELSEWHERE, -np.inf), (BOX, 2)]
    assert [alarm.score for alarm in report.false_alarms] == [7, 5]


def test_crowds_are_regions_in_coco_data_and_the_protocol_says_so(dataset_of, save):
    images = {"a.jpg": [(*BOX, "cat", False), (90, 90, 200, 200, "cat", True)]}
    path = save(written("jsonl", ("a.jpg", found((*ELSEWHERE, 2), (*BOX, 1)))))
    coco, voc = (eigenvote.evaluate(path, dataset_of(images, format)) for format in ("coco", "voc"))
    assert (coco.ap, voc.ap) == (1, 0.5)
    assert ("crowds" in coco.protocol, "crowds" in voc.protocol) == (True, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"image": "a.jpg", "detections": []}\n{"image": "b.jpg", "dete', "line 2"),
        ('{"image": "a.jpg", "detections": []}\n' * 2, "listed twice"),
        ('[{"image_id": 100, "category_id": 7, "bbox": [0, 0, 1, 1]}]', "'score' is missing"),
        ('[{"image_id": 100, "category_id": 7, "bbox": [0, 0, 1, 1], "score": NaN}]', "finite"),
        ('[{"image_id": 100, "category_id": 3, "bbox": [0, 0, 1, 1], "score": 1}]', "no category"),
        ("a.jpg: nothing found", "neither JSON nor CSV"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, cause, dataset_of, save):
    with pytest.raises(InputError, match=cause):
        eigenvote.evaluate(save(text), dataset_of({"a.jpg": [(*BOX, "cat", False)]}))


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(FORMATS),
    st.integers(0, 150),
    st.integers(0, 12),
    st.text('[]{}",:1e-\n\0nul', max_size=4),
)
def test_a_damaged_file_gives_a_report_or_our_own_error(dataset_of, save, format, start, length, insert):
    text = written(format, ("a.jpg", found((*BOX, 1))))
    path = save(text[:start] + insert + text[start + length :])
    try:
        assert eigenvote.evaluate(path, dataset_of({"a.jpg": [(*BOX, "cat", False)]})).ap in (0, 1)
    except EigenvoteError as error:
        assert "saved" in str(error) or "nowhere" in str(error)
