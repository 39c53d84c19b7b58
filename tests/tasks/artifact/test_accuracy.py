from argparse import Namespace

import numpy as np
import pytest

from crossrig_tasks.artifact.programs import accuracy
from crossrig_tasks.artifact.programs.verify import Figure, Inference, measure, remedy


def pair(found, wanted):
    return np.array(found, np.float32), np.array(wanted, np.float32)


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([pair([3, 4], [6, 8])], 1),
        ([pair([1, 0], [1, 0]), pair([1, 1], [1, 0])], 0.5**0.5),
        ([pair([0, 0], [0, 0])], 1),
        ([pair([0, 0], [1, 0])], 0),
        ([pair([1e30, 1e30], [1e30, 1e30])], 1),
    ],
)
def test_the_cosine_is_that_of_the_worst_output(pairs, expected):
    assert accuracy.cosine(pairs) == pytest.approx(expected)


def test_top_k_agreement_is_the_share_of_the_expected_classes_that_are_found():
    scores = pair([[9, 8, 0, 1], [0, 1, 2, 3]], [[9, 0, 8, 1], [0, 1, 3, 2]])
    assert [accuracy.top_k_agreement([scores], k) for k in (1, 2)] == [0.5, 0.75]


def test_padding_is_left_out_of_the_outputs_that_have_a_value_for_each_token():
    mask, states = np.array([[1, 1, 0]]), pair([[[1], [2], [-50]]], [[[1], [2.5], [5]]])
    assert accuracy.largest_difference([states]) == 11
    assert accuracy.largest_difference([accuracy.without_padding(states, mask)]) == pytest.approx(0.2)
    assert accuracy.without_padding(pooled := pair([[1, 2]], [[1, 2]]), mask) is pooled


@pytest.mark.parametrize("limit", [None, 0.5])
@pytest.mark.parametrize(("name", "key"), [("cosine", "min_cosine"), ("largest_difference", "tolerance")])
def test_nan_fails_whether_or_not_its_measure_has_a_limit(name, key, limit):
    value = getattr(accuracy, name)([pair([1, 1], [1, 1]), pair([1, np.nan], [1, 1])])
    assert Figure("", "", value, key, limit).fails


@pytest.mark.parametrize(
    ("key", "value", "limit"),
    [("min_cosine", 0.9371, "0.93"), ("min_agreement", 0.35, "0.35"), ("tolerance", 0.000234, "0.00024")],
)
def test_the_remedy_names_a_limit_that_would_pass(key, value, limit):
    assert remedy(key, value) == f' To allow it, set "{key}: {limit}".'
    assert not Figure("", "", value, key, float(limit)).fails


@pytest.mark.parametrize(("key", "value"), [("min_cosine", -0.2), ("tolerance", 1.5), ("tolerance", np.nan)])
def test_there_is_no_remedy_where_no_limit_would_pass(key, value):
    assert remedy(key, value) == ""


def failed(found, wanted, classes=(), **limits):
    usual = {"min_cosine": 0.95, "max_error": 0.32, "min_agreement": 0.7, "classifier_top_k": 5}
    arguments = Namespace(**dict.fromkeys(["tolerance", "top_k", "tokens", "against"]) | usual | limits)
    figures = measure(arguments, [Inference([(np.array(found), np.array(wanted))], None)], classes)
    return [one.key for one in figures if one.fails]


def test_a_wrong_scale_fails_though_its_cosine_is_one():
    assert failed([1000.0, 2000.0], [1.0, 2.0]) == failed([0.0003], [0.9997]) == ["max_error"]
    assert failed([1.05, 2.0], [1.0, 2.0]) == []


def test_a_classifier_whose_order_is_lost_fails_though_its_scores_are_near():
    scores = np.arange(20) / 100 - 6
    assert failed(scores[::-1], scores, classes=range(20)) == ["min_agreement"]
    assert failed(scores[::-1], scores) == []


def test_a_top_k_that_would_pass_anything_is_refused():
    with pytest.raises(SystemExit, match="has 2 scores, so its top 5 always agree"):
        failed([1.0, 2.0], [1.0, 2.0], top_k=5)


def test_whole_numbers_are_judged_by_the_share_that_is_equal():
    assert failed([1, 2, 3, 0], [1, 2, 3, 4]) == []
    assert failed([1, 2, 0, 0], [1, 2, 3, 4]) == ["min_agreement"]
