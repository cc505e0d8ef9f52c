import numpy as np
import pytest

from eigenvote.calibration import best_threshold, halfway_threshold

ALARMS = np.array([-0.9, -0.3, -0.5, -0.4, -0.6, -0.2, -0.4])


def test_the_halfway_threshold_lies_between_the_worst_alarms_and_the_objects():
    assert halfway_threshold(np.array([0.4, 0.8]), ALARMS, -1) == pytest.approx(0.1)


def test_missed_objects_lower_the_threshold_but_not_under_the_alarms():
    assert halfway_threshold(np.array([-np.inf, 0.8]), ALARMS, -1) == pytest.approx(-0.1)
    assert halfway_threshold(np.array([-np.inf, -0.8]), ALARMS, -1) == pytest.approx(-0.4)


def test_one_lucky_object_does_not_raise_the_threshold():
    assert halfway_threshold(np.array([-np.inf, -0.6, 5.0]), np.full(9, -0.3), -1) == pytest.approx(-0.3)


def test_without_alarms_the_background_stands_in():
    assert halfway_threshold(np.array([0.6]), np.empty(0), -1) == pytest.approx(-0.2)


def test_the_best_f1_is_in_the_gap_between_objects_and_alarms():
    assert -0.1 < best_threshold(np.array([0.4, 0.8]), ALARMS, 0.05) < 0.3
