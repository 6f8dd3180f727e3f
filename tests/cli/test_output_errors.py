"""The check of outputs behind `diff`, `tune` and `--verify`."""

import numpy as np
import onnx
import pytest
from support import models
from support.command import codes, ortprof_json

LOWEST = np.finfo(np.float32).min


def compare(folder, a, b, mask=None, declared=""):
    """The error between two models that give these arrays, and whether `diff` objects."""
    sides, words = [], []
    for name, array in (("a", a), ("b", b)):
        kind = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(array.dtype)).lower()
        inputs = "int64[batch, sequence] attention_mask" if mask is not None else ""
        # Stored as a model's own output type would be: with free sizes, unless `declared` gives them.
        graph = f"({inputs}) => ({kind}[{declared}] y) {{ y = Identity(values) }}"
        sides.append(models.save(models.from_text(graph, values=array), folder, f"{name}.onnx"))
    if mask is not None:
        np.save(folder / "mask.npy", np.array(mask))
        words = ["--input", folder / "mask.npy"]
    result = ortprof_json("diff", *sides, *words, "--runs", 2, "--method", "none", "--threads", 1)
    return result["outputs"][0]["error"], "outputs-differ" in codes(result["notes"])


def floats(*values):
    return np.array(values, np.float32)


def test_the_error_is_the_norm_of_the_difference_over_that_of_a(tmp_path):
    assert compare(tmp_path, floats(3, 4), floats(3, 5)) == (pytest.approx(0.2), True)
    assert compare(tmp_path, floats(3000, 4000), floats(3000, 4001)) == (pytest.approx(0.0002), False)


@pytest.mark.parametrize(
    "masks",
    [(LOWEST, LOWEST), (-np.inf, -np.inf), (-1e9, -1e9), (-1e4, -1e4), (-9999.5, -10001), (LOWEST, -65504)],
)
def test_a_masked_logit_hides_nothing(tmp_path, masks):
    assert compare(tmp_path, floats(masks[0], 3, 4), floats(masks[1], 3, 5)) == (pytest.approx(0.2), True)


def test_large_values_that_are_no_masks_count(tmp_path):
    assert compare(tmp_path, floats(3e5, 4e5), floats(3e5, 5e5)) == (pytest.approx(0.2), True)
    assert compare(tmp_path, floats(1e6, 1), floats(2e6, 1)) == (pytest.approx(1), True)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([50_000] * 4, [50_000] * 3 + [50_001]),
        ([2**62] * 4, [2**62] * 3 + [2**62 + 1]),
        ([True] * 4, [True] * 3 + [False]),
        (np.array(list("abcd"), object), np.array(list("abce"), object)),
    ],
    ids=["ids", "hashes", "booleans", "strings"],
)
def test_other_types_are_equal_or_not(tmp_path, a, b):
    assert compare(tmp_path, np.array(a), np.array(b)) == (0.25, True)


def test_one_other_id_among_thousands_is_a_difference(tmp_path):
    assert compare(tmp_path, np.arange(4000), np.minimum(np.arange(4000), 3998)) == (1 / 4000, True)


def test_positions_that_the_mask_marks_as_padding_are_left_out(tmp_path):
    a = floats([[3, 0], [0, 4], [7, 7]], [[0, 0], [9, 9], [9, 9]])
    b = floats([[3, 0], [0, 5], [1, 2]], [[0, 0], [3, 4], [5, 6]])
    assert compare(tmp_path, a, b, [[1, 1, 0], [1, 0, 0]]) == (pytest.approx(0.2), True)


def test_a_width_that_equals_the_length_is_no_sequence(tmp_path):
    assert compare(tmp_path, floats([3, 4]), floats([3, 5]), [[1, 0]], declared="1, 2") == (
        pytest.approx(0.2),
        True,
    )
