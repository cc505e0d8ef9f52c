import numpy as np
import pytest

from eigenvote.evaluation.matching import match
from eigenvote.evaluation.ranking import Ranking


def ranked(hits, objects, images=2):
    return Ranking(-np.arange(len(hits), dtype=float), np.array(hits, bool), objects, images)


def matched(boxes, truth, ignored=None, **options):
    flags = np.array(ignored or [False] * len(truth), bool)
    claimed, counted = match(np.array(boxes, float), np.array(truth, float).reshape(-1, 4), flags, **options)
    return claimed.tolist(), counted.tolist()


def test_figures_equal_those_worked_out_by_hand():
    ranking = ranked([1, 0, 0, 1, 1, 0], objects=4)
    assert ranking.ap == pytest.approx((1 + 3 / 5 + 3 / 5) / 4)
    assert ranking.ap_11_point == pytest.approx((3 * 1 + 5 * 3 / 5) / 11)
    assert ranking.recall_at_equal_error == 0.5
    assert ranking.false_alarms_per_image.tolist() == [0, 0.5, 1, 1, 1, 1.5]
    assert ranking.at(-2) == pytest.approx((-2, 1, 2, 3, 1 / 3, 1 / 4, 2 / 7))
    assert ranking.best() == pytest.approx((-4, 3, 2, 1, 3 / 5, 3 / 4, 2 / 3))


def test_no_detections_is_an_ap_of_zero():
    ranking = ranked([], objects=3)
    assert (ranking.ap, ranking.ap_11_point, ranking.recall_at_equal_error) == (0, 0, 0)
    assert ranking.at(0)[1:] == ranking.best()[1:] == (0, 0, 3, 0, 0, 0)


def test_a_recall_of_three_tenths_reaches_the_fourth_of_the_eleven_points():
    assert ranked([1, 1, 1], objects=10).ap_11_point == pytest.approx(4 / 11)


@pytest.mark.parametrize("hits", [[True, False], [False, True]])
def test_equal_scores_give_one_ap_in_any_order(hits):
    assert Ranking(np.ones(2), np.array(hits), 1, 1).ap == 0.5


def test_a_second_detection_of_one_object_is_a_false_alarm():
    assert matched([[1, 0, 11, 10], [0, 0, 10, 10]], [[0, 0, 10, 10]]) == ([0, -1], [True, True])


def test_boxes_are_half_open_so_half_a_box_overlaps_by_exactly_a_half():
    assert matched([[0, 0, 5, 10]], [[0, 0, 10, 10]])[0] == [0]
    # With inclusive corners this would be 5.9 / 11.
    assert matched([[0, 0, 4.9, 10]], [[0, 0, 10, 10]])[0] == [-1]


def test_detections_on_an_ignored_box_count_neither_way():
    boxes = [[0, 0, 10, 10], [1, 0, 11, 10], [50, 50, 60, 60]]
    assert matched(boxes, [[0, 0, 10, 10]], [True]) == ([-1, -1, -1], [False, False, True])


def test_a_crowd_excuses_what_lies_inside_it_but_takes_no_hit_away():
    boxes, truth = [[10, 10, 20, 20], [50, 50, 60, 60]], [[0, 0, 100, 100], [50, 50, 60, 60]]
    assert matched(boxes, truth, [True, False], crowds=True) == ([-1, 1], [False, True])
    assert matched(boxes, truth, [True, False], crowds=False) == ([-1, 1], [True, True])


def test_thousands_of_objects_in_one_image_are_all_matched():
    truth = np.arange(1500)[:, None] * [20, 0, 20, 0] + [0, 0, 10, 10]
    assert matched(truth[::-1], truth)[0] == list(range(1500))[::-1]
