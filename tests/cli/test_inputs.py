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
        w=weights(75, 2),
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


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"RIFF\x24\0\0\0WAVEfmt " + bytes(48), "a WAV file"),
        ("a.bin", b"\x89PNG\r\n\x1a\n" + bytes(56), "a PNG image"),
        ("a.jpg", b"\xff\xd8\xff\xe0" + bytes(60), "a JPEG image"),
        ("a.txt", b"0.1\n" * 16, "a text file"),
        ("a.raw", b"0.5,1.5," * 8, "a text file"),
        ("prompt", b"the cat sat down", "a text file"),
    ],
    ids=range(6),
)
def test_a_file_with_a_format_is_not_raw_floats(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    model = models.save(models.chain(["Neg"], ["n"]), tmp_path)
    assert cause in refusal("run", model, "--input", tmp_path / name)


def test_raw_floats_that_read_as_letters_and_files_for_a_decoder_are_fed(tmp_path):
    np.full(16, 0.7, np.float32).tofile(tmp_path / "x.dat")
    (tmp_path / "a.png").write_bytes(b"\x89PNG" + bytes(12))
    for kind, file in (("float", "x.dat"), ("uint8", "a.png")):
        model = models.save(
            models.from_text(f"({kind}[n] x) => ({kind}[] y) {{ y = Identity(x) }}"), tmp_path
        )
        assert ortprof_json("run", model, *ONCE, "--input", tmp_path / file)["inputs"][0]["shape"] == [16]


def test_a_value_past_a_floats_range_is_refused(tmp_path):
    model = models.save(models.from_text("(float16[2] x) => (float16[] y) { y = Identity(x) }"), tmp_path)
    np.save(tmp_path / "large.npy", np.full(2, 1e6))
    assert "do not fit" in refusal("run", model, "--input", tmp_path / "large.npy")
    assert "does not fit" in refusal("run", model, "--value", "x=1e6")
    np.save(tmp_path / "mask.npy", np.array([0, np.finfo(np.float32).min], np.float32))
    assert ortprof_json("run", model, *ONCE, "--input", tmp_path / "mask.npy")["notes"] == []


def test_files_named_input0_and_names_with_an_equals_sign(tmp_path):
    model = models.from_text(
        '(float[a] "k=1", float[b] "k=2") => (float[] y) { y = Concat<axis = 0>("k=1", "k=2") }'
    )
    path, folder = models.save(model, tmp_path), tmp_path / "data"
    folder.mkdir()
    for at in (0, 1):
        onnx.save_tensor(onnx.numpy_helper.from_array(np.ones(at + 2, np.float32)), folder / f"input{at}.pb")

    def given(*words):
        return [
            (each["shape"], each["values"]) for each in ortprof_json("run", path, *ONCE, *words)["inputs"]
        ]

    assert given("--input", folder) == [([2], "from input0.pb"), ([3], "from input1.pb")]
    assert given("--input", f"k=2={folder}/input0.pb", "--value", "k=1=5", "--shape", "k=1=4") == [
        ([4], "all 5"),
        ([2], "from input0.pb"),
    ]


@pytest.mark.parametrize("method", ["probe", "ort"])
def test_made_up_inputs_that_select_nothing_get_a_note(tmp_path, method):
    graph = """(float[100] x) => (float y) {
        keep = Greater(x, least) ["select"] kept = Compress(x, keep) rows = Unsqueeze(kept, axes)
        e = MatMul(rows, w) y = ReduceSum<keepdims = 0>(e) }"""
    for least, expected in ((5, ["empty-tensor"]), (0.5, [])):
        model = models.save(
            models.from_text(
                graph, least=np.array(least, np.float32), axes=np.array([1]), w=models.weights(1, 4)
            ),
            tmp_path,
        )
        notes = ortprof_json("run", model, *ONCE, "--method", method)["notes"]
        assert [note["code"] for note in notes if "node select" in note["message"]] == expected


def test_a_repeated_size_sweeps_and_a_side_replaces_it(tmp_path):
    model = models.save(models.chain(["Neg"], ["n", 4]), tmp_path)
    for first, second in (("--shape=t0=1x4", "--shape=t0=2x4"), ("--dim=n=1", "--dim=n=2")):
        sweep = ortprof_json("run", model, *ONCE, first, second)["sweep"]
        sides = ortprof_json("diff", model, *ONCE, first, "--b", second)
        for results in (sweep, (sides["a"], sides["b"])):
            assert [result["inputs"][0]["shape"] for result in results] == [[1, 4], [2, 4]]
    assert "twice" in refusal("run", model, "--value", "t0=1", "--value", "t0=2", status=2)
