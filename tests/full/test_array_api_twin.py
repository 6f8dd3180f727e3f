"""Against onnx-array-api itself, on real models."""

import numpy as np
import pandas as pd
import pytest
from full.real_models import ensure
from onnx_array_api.ort import ort_profile as theirs
from python.package import ortprof
from support import models
from support.command import ROOT

TOKENS = np.ones((1, 16), np.int64)
IMAGE = {"image": np.ones((1, 3, 224, 224), np.float32)}
FEEDS = {
    "resnet18": IMAGE,
    "mobilenet": IMAGE,
    "minilm": {"input_ids": TOKENS, "attention_mask": TOKENS, "token_type_ids": TOKENS},
}


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def both(function, name, **options):
    model = str(ensure(ROOT / "build/models", name))
    return [
        getattr(package, function)(model, FEEDS[name], repeat=3, **options) for package in (ortprof, theirs)
    ]


@pytest.mark.parametrize("name", FEEDS)
def test_the_same_rows(name):
    ours, other = both("ort_profile", name, disable_optimization=True)
    assert set(ours.columns) == set(other.columns)
    varying = ["ts", "dur", "iteration", "args_thread_scheduling_stats", *ours.filter(like="args_mem_")]
    pd.testing.assert_frame_equal(ours.drop(columns=varying), other.drop(columns=varying), check_like=True)
    assert ours["dur"].dtype == other["dur"].dtype
    is_node = ours["cat"] == "Node"
    assert (ours["iteration"][is_node] == other["iteration"][is_node] + 1).all()  # theirs are a run early
    assert (ours["iteration"][~is_node] == other["iteration"][~is_node]).all()

    ours, other = both("ort_profile", name, disable_optimization=True, as_df=False)
    assert [set(row) - {"event_name", "iteration"} for row in ours] == [set(row) for row in other]


@pytest.mark.parametrize("name", FEEDS)
@pytest.mark.parametrize("agg_op_name", [True, False])
def test_the_same_sums_of_one_frame(name, agg_op_name):
    _, frame = both("ort_profile", name)
    ours, other = (
        package.post_process_df_profile(frame, agg=True, agg_op_name=agg_op_name)
        for package in (ortprof, theirs)
    )
    pd.testing.assert_frame_equal(ours, other)


@pytest.mark.parametrize("by_column", [None, "idx"])
def test_the_same_merge(by_column):
    _, plain = both("ort_profile", "resnet18", disable_optimization=True)
    _, optimised = both("ort_profile", "resnet18")
    ours, other = (
        package.merge_ort_profile(plain, optimised, by_column=by_column) for package in (ortprof, theirs)
    )
    pd.testing.assert_frame_equal(ours[0], other[0])
    pd.testing.assert_frame_equal(ours[1], other[1])


def test_the_faults_that_the_docs_list():
    feeds = {"x": np.ones((64, 64), np.float32)}
    frame = theirs.ort_profile(models.loop_with_if(), feeds, repeat=6)
    assert frame["iteration"].max() + 1 == 78
    assert ortprof.post_process_df_profile(frame)["iteration"].max() + 1 == 6

    _, frame = both("ort_profile", "minilm")
    with pytest.raises(KeyError, match="int64"):
        theirs.merge_ort_profile(frame, frame)
    assert ortprof.merge_ort_profile(frame, frame)[1].index.str.contains("int64-1x16").any()
