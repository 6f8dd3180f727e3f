import numpy as np
import onnxruntime as ort
import pandas as pd
import pytest
from ortprof import UsageError, merge_ort_profile, ort_profile, post_process_df_profile
from support import models, traces

FEEDS = {"x": np.ones((64, 64), np.float32)}
pytestmark = pytest.mark.usefixtures("scratch")


def frame_of(nodes, runs=3):
    """Each node is (name, op, µs, type of its 1x4 tensors)."""
    shapes = [
        (
            name,
            op,
            time,
            {
                "node_index": name,
                "input_type_shape": [{kind: [1, 4]}, {kind: []}],
                "output_type_shape": [{kind: [1, 4]}],
            },
        )
        for name, op, time, kind in nodes
    ]
    return pd.json_normalize(traces.steady(shapes, runs), sep="_")


def test_iteration_is_the_real_run():
    frame = ort_profile(models.loop_with_if(), FEEDS, repeat=6)
    assert frame[frame["name"] == "model_run"]["iteration"].tolist() == list(range(6))
    products = frame[frame["args_op_name"] == "MatMul"]
    assert products["iteration"].tolist() == [run for run in range(6) for _ in range(6)]
    assert products.iloc[0][["op_name", "event_name", "args_output_size"]].tolist() == [
        "product",
        "kernel_time",
        "16384",
    ]
    assert products.iloc[0]["args_output_type_shape"] == [{"float": [64, 64]}]
    shuffled = frame.sample(frac=1, random_state=0)
    again = post_process_df_profile(shuffled.drop(columns=["iteration", "event_name"]))
    pd.testing.assert_frame_equal(again, shuffled)


@pytest.mark.parametrize("unwrap", [lambda value: value, lambda value: value._get_c_value()])
def test_rows_as_dicts_from_ort_values(unwrap):
    feeds = {"t0": unwrap(ort.OrtValue.ortvalue_from_numpy(np.ones((64, 256), np.float32)))}
    rows = ort_profile(models.odd_names().SerializeToString(), feeds, repeat=2, as_df=False)
    assert [row["op_name"] for row in rows if row["cat"] == "Node"] == models.ODD_NAMES * 2
    assert list(rows[-1]) == ["cat", "pid", "tid", "dur", "ts", "ph", "name", "event_name", "iteration"]


def test_the_callers_options_apply_and_stay_unchanged(tmp_path):
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 1)
    settings = ("enable_profiling", "profile_file_prefix", "graph_optimization_level")
    before = [getattr(options, name) for name in settings]
    model = models.save(models.cnn(), tmp_path)
    frame = ort_profile(model, {"image": np.ones((1, 3, 8, 8), np.float32)}, options, True, agg=True)
    assert "BatchNormalization" in frame.index.get_level_values("args_op_name")
    with pytest.raises(Exception, match="Expected: 1"):
        ort_profile(model, {"image": np.ones((2, 3, 8, 8), np.float32)}, options)
    with pytest.raises(Exception, match="INVALID_PROTOBUF"):
        ort_profile(b"no model", {}, options, True)
    assert [getattr(options, name) for name in settings] == before


def test_aggregation():
    frame = frame_of([("0", "Add", 5, "float"), ("1", "Add", 7, "float")])
    cpu = "CPUExecutionProvider"
    assert post_process_df_profile(frame, agg=True)["dur"].to_dict() == {
        ("Node", "Add", cpu, "kernel_time"): 36,
        ("Session", "", "", "model_run"): 66,
    }
    split = post_process_df_profile(frame, first_it_out=True, agg=True, agg_op_name=False)
    assert split.index.names == [
        "it==0",
        "cat",
        "args_node_index",
        "args_op_name",
        "args_provider",
        "event_name",
    ]
    assert split["dur"].tolist() == [10, 14, 44, 5, 7, 22]
    with pytest.raises(UsageError, match="cat"):
        post_process_df_profile(pd.DataFrame({"name": []}))


def test_merge():
    base = frame_of([("a", "Add", 5, "float"), ("b", "Add", 7, "float"), ("c", "Neg", 2, "int64")])
    better = frame_of([("a", "Add", 4, "float"), ("d", "Abs", 1, "Float8E4M3FN")], runs=2)
    joined, summed = merge_ort_profile(base, better)
    columns = ["args_op_name", "idx", "durbase", "countbase", "duropti", "countopti"]
    assert joined[columns].fillna(-1).values.tolist() == [
        ["Abs", 0, -1, -1, 2, 2],
        ["Add", 0, 15, 3, 8, 2],
        ["Add", 1, 21, 3, -1, -1],
        ["Neg", 0, 6, 3, -1, -1],
    ]
    assert summed.T.to_dict("list") == {
        "[+CPU]Abs(Float8E4M3FN-1x4,Float8E4M3FN-)->Float8E4M3FN-1x4": [0, 2, 0, 2],
        "[-CPU]Add(f-1x4,f-)->f-1x4": [21, 0, 3, 0],
        "[-CPU]Neg(int64-1x4,int64-)->int64-1x4": [6, 0, 3, 0],
        "[=CPU]Add(f-1x4,f-)->f-1x4": [15, 8, 3, 2],
    }
    assert "[-CPU]Add(f-1x4,f-)->f-1x4[1]" in merge_ort_profile(base, better, by_column="idx")[1].index
    by_node = merge_ort_profile(base, better, ("A", "B"), "args_node_index")[1]
    assert by_node.loc["[-CPU]Add(f-1x4,f-)->f-1x4[b]", "durA"] == 21


def test_occurrences_count_through_a_whole_run():
    frame = ort_profile(models.loop_with_if(), FEEDS, repeat=2)
    joined, _ = merge_ort_profile(frame, frame)
    assert joined[joined["args_op_name"] == "MatMul"][["idx", "countbase"]].values.tolist() == [
        [trip, 2] for trip in range(6)
    ]
