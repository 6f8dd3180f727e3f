"""Inputs from the graph, from options and from files."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import models
from support.command import codes, ortprof_json, refusal, rows_by
from support.models import from_text, weights

ONCE = ("--runs", 1, "--warmup", 1, "--threads", 1)


@pytest.fixture
def chosen(tmp_path):
    def inputs(model, *words):
        result = ortprof_json("run", models.save(model, tmp_path), *ONCE, "--method", "none", *words)
        return {each["name"]: (each["shape"], each["values"]) for each in result["inputs"]}

    return inputs


def decoder(names=("ids", "mask", "past"), dims=("new", "total", "old")):
    """Runs only if the mask is as long as the cache and the new tokens together."""
    ids, mask, past = names
    return from_text(
        f"""(int64[b, {dims[0]}] {ids}, int64[b, {dims[1]}] {mask}, float[b, 2, {dims[2]}, 8] {past})
            => (float[b, 2, ?, 8] present, float[] y) {{
            words = Gather(table, {ids})
            fresh = Transpose<perm = [0, 2, 1, 3]>(words)
            present = Concat<axis = 2>({past}, fresh)
            m = Cast<to = 1>({mask})
            column = Unsqueeze(m, axes)
            sums = ReduceMax<axes = [1, 3]>(present)
            y = Concat<axis = 1>(sums, column)
        }}""",
        table=weights(30, 2, 8),
        axes=np.array([1, 3]),
    )


def test_tokens_stay_in_their_table_and_a_sentence_has_many(chosen):
    assert chosen(models.encoder()) == {
        "input_ids": ([1, 128], "random 0..49"),
        "attention_mask": ([1, 128], "all 1"),
        "token_type_ids": ([1, 128], "all 0"),
    }
    assert chosen(models.encoder(), "--shape", "input_ids=2x9")["attention_mask"][0] == [2, 9]


@pytest.mark.parametrize("names", [("input_ids", "attention_mask", "past_key"), ("a", "c", "d")])
@pytest.mark.parametrize(
    ("given", "new", "old"),
    [
        ([], 1, 127),
        (["new=5"], 5, 127),
        (["old=9"], 1, 9),
        (["total=40"], 1, 39),
        (["total=40", "old=30"], 10, 30),
        (["old=0", "new=6"], 6, 0),
    ],
)
def test_a_mask_spans_the_cache_and_the_new_tokens(chosen, names, given, new, old):
    inputs = chosen(decoder(names), *(word for dim in given for word in ("--dim", dim)))
    assert [inputs[name][0] for name in names] == [[1, new], [1, old + new], [1, 2, old, 8]]


def test_a_mask_with_the_tokens_own_dimension_name_still_spans_the_cache(chosen):
    assert chosen(decoder(dims=("n", "n", "old")), "--dim", "n=4")["mask"][0] == [1, 131]


def test_weights_and_reshapes_settle_free_sizes(chosen):
    model = from_text(
        """(float[?, ?, ?, ?] picture, float[?, ?] row, float[?] flat) => (float[] a, float[] b, float[] c) {
            a = Conv(picture, kernel)  b = MatMul(row, w)  c = Reshape(flat, target) }""",
        kernel=weights(2, 5, 1, 1),
        w=weights(37, 2),
        target=np.array([7, 11]),
    )
    assert [shape for shape, _ in chosen(model).values()] == [[1, 5, 224, 224], [1, 37], [77]]


@pytest.mark.parametrize(
    ("steps", "values"),
    [
        ("i = Sub(x, five) y = Gather(table, i)", "random 5..24"),
        ("i = Mul(x, five) y = Gather(table, i)", "random 0..3"),
        ("t = Transpose(table) r = Relu(t) y = Gather(r, x)", "random 0..6"),
    ],
)
def test_a_table_is_found_through_other_nodes(chosen, steps, values):
    model = from_text(f"(int64[a, b] x) => (float[] y) {{ {steps} }}", table=weights(20, 7), five=np.array(5))
    assert chosen(model) == {"x": ([1, 128], values)}


def test_a_length_is_taken_from_a_table_of_positions(chosen):
    model = from_text(
        "(int64[a, b] x) => (float[] y) { t = Gather(words, x) y = Add(t, places) }",
        words=weights(99, 6),
        places=weights(1, 20, 6),
    )
    assert chosen(model)["x"][0] == [1, 20]


def test_rates_lengths_and_positions_make_the_model_work(chosen, tmp_path):
    model = from_text(
        """(float[?, ?] input, int64 sr, int64[1] input_lengths, int64[1, 6] position_ids) => (float[] y, int64[1] n, float[] p) {
            wide = Equal(sr, rate)
            y = If<then_branch = a () => (float[] t) { t = Tanh(input) }, else_branch = b () => (float[] e) { e = Neg(input) }>(wide)
            n = Identity(input_lengths)
            p = Gather(table, position_ids) }""",
        rate=np.array(16000),
        table=weights(8, 2),
    )
    inputs = chosen(model)
    assert (inputs["input"][0], inputs["sr"][1], inputs["position_ids"][1]) == (
        [1, 16000],
        "16000",
        "counting from 0",
    )
    assert "Tanh" in rows_by(ortprof_json("run", tmp_path / "model.onnx", *ONCE), "op")
    assert "Neg" in rows_by(ortprof_json("run", tmp_path / "model.onnx", *ONCE, "--value", "sr=8000"), "op")


def test_the_ladder_finds_a_size_that_runs_and_says_so(tmp_path):
    model = from_text("(float[1, n] x) => (float[] y) { t = Hardmax(x) y = Add(t, w) }", w=weights(32))
    result = ortprof_json("run", models.save(model, tmp_path), *ONCE)
    assert result["inputs"][0]["shape"] == [1, 32]
    assert "n=32" in result["notes"][codes(result["notes"]).index("assumed-dims")]["message"]


def test_if_nothing_runs_the_input_at_fault_is_named(tmp_path):
    model = from_text(
        "(float[4] fine, float[2, n] odd) => (float[] a, float[] y) { a = Neg(fine) t = Concat<axis = 1>(odd, odd) y = MatMul(t, w) }",
        w=weights(74, 2),
    )
    message = refusal("run", models.save(model, tmp_path))
    assert "input odd" in message and "--shape odd=" in message and "fine" not in message


@pytest.mark.parametrize(
    "code", [code for code in range(1, 23) if code not in (14, 15)], ids=onnx.TensorProto.DataType.Name
)
def test_every_element_type_is_made(tmp_path, code):
    if code in (onnx.TensorProto.UINT4, onnx.TensorProto.INT4):
        node = helper.make_node("DequantizeLinear", ["x", "scale"], ["y"])
    else:
        node = helper.make_node("Identity", ["x"], ["y"])
    output = helper.make_tensor_value_info("y", code if node.op_type == "Identity" else 1, None)
    scale = numpy_helper.from_array(np.array(0.5, np.float32), "scale")
    graph = helper.make_graph(
        [node], "g", [helper.make_tensor_value_info("x", code, [3, 3])], [output], [scale]
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    result = ortprof_json("run", models.save(model, tmp_path), *ONCE)
    assert (result["profile"]["method"], len(result["rows"])) == ("probe", 1)
    assert "non-finite-outputs" not in codes(result["notes"])


def test_sequences_optionals_maps_and_scalars_are_made(tmp_path):
    model = from_text(
        """(seq(float[2]) s, optional(float[2]) o, map(string, float) m, float k) => (float[] a, float[] b, float[] c) {
            a = ConcatFromSequence<axis = 0>(s)  t = OptionalGetElement(o)  b = Mul(t, k)
            c = ai.onnx.ml.DictVectorizer<string_vocabulary = ["0", "1"]>(m) }"""
    )
    result = ortprof_json("run", models.save(model, tmp_path), *ONCE)
    assert [each["type"] for each in result["inputs"]] == [
        "seq(float)",
        "float",
        "map(string,float)",
        "float",
    ]
    assert len(result["rows"]) == 4


@pytest.fixture
def trips(tmp_path):
    """How often a Loop ran, which is x[0, 1]: the proof that the right values arrived."""
    model = from_text(
        """(float[n, 3] x) => (float[] y) {
            picked = GatherND(x, where)  count = Cast<to = 7>(picked)
            y = Loop<body = body (int64 i, bool go, float[] h) => (bool more, float[] next) {
                more = Identity(go)  next = Tanh(h) }>(count, always, x) }""",
        where=np.array([0, 1]),
        always=np.array(True),
    )
    path = models.save(model, tmp_path)
    return lambda *words: rows_by(ortprof_json("run", path, *ONCE, *words), "op")["Tanh"]["calls_per_run"]


DATA = np.array([[1, 7, 3], [4, 5, 6]], np.float32)


@pytest.mark.parametrize(
    "array",
    [DATA, np.asfortranarray(DATA), DATA.astype(">f4"), DATA.astype(np.float64), DATA.astype(np.int16)],
)
def test_npy_files_as_people_save_them(trips, tmp_path, array):
    np.save(tmp_path / "my data.npy", array)
    assert trips("--input", tmp_path / "my data.npy") == 7


def test_other_kinds_of_file_and_values(trips, tmp_path):
    np.savez_compressed(tmp_path / "a.npz", x=DATA, expected=DATA)
    DATA.tofile(tmp_path / "a.bin")
    onnx.save_tensor(helper.make_tensor("x", 1, DATA.shape, DATA.flatten()), tmp_path / "a.pb")
    assert [
        trips("--input", f"{name}{tmp_path}/a.{end}")
        for name, end in (("", "npz"), ("x=", "bin"), ("", "pb"))
    ] == [7, 7, 7]
    assert (trips("--value", "x=4"), trips("--value", "x=1,9,2")) == (4, 9)
    assert len({trips("--value", "x=1..1000", "--seed", seed) for seed in (1, 1, 2)}) == 2


def test_test_data_beside_the_model_is_found(trips, tmp_path):
    (tmp_path / "test_data_set_0").mkdir()
    onnx.save_tensor(numpy_helper.from_array(DATA), tmp_path / "test_data_set_0/input_0.pb")
    assert trips() == trips("--input", tmp_path / "test_data_set_0") == 7
    assert trips("--value", "x=2") == 2


def test_wrong_inputs_are_named(tmp_path):
    model = models.save(models.encoder(), tmp_path)
    np.save(tmp_path / "halves.npy", np.full((1, 4), 0.5))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "halves.npy").read_bytes()[:-3])
    for words, hint in [
        (("--shape", "input_id=1x4"), "Did you mean input_ids?"),
        (("--dim", "sequense=4"), "Did you mean sequence?"),
        (("--shape", "input_ids=4"), "[batch, sequence]"),
        (("--value", "input_ids=50"), "input_ids"),
        (("--input", tmp_path / "halves.npy"), "which input"),
        (("--input", f"input_ids={tmp_path}/halves.npy"), "int64"),
        (("--input", f"input_ids={tmp_path}/cut.npy"), "cut off"),
    ]:
        assert hint in refusal("run", model, *words)
