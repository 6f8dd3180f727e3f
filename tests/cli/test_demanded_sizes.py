"""Sizes that a node deep in the graph fixes."""

import numpy as np
import pytest
from support import models
from support.command import ortprof_json, refusal
from support.models import weights

ONCE = ("--runs", 1, "--warmup", 0, "--threads", 1, "--method", "none")
IMAGE = "(float[batch, 3, height, width] x) => (float[] y) { c = Conv<strides = [2, 2]>(x, w) "
CONV = weights(4, 3, 2, 2)


@pytest.mark.parametrize(
    ("graph", "constants", "shape"),
    [
        (IMAGE + "y = Reshape(c, to) }", {"w": CONV, "to": np.array([1, 4 * 150 * 150])}, [1, 3, 300, 300]),
        (IMAGE + "y = Reshape(c, to) }", {"w": CONV, "to": np.array([0, 4 * 240 * 320])}, [1, 3, 480, 640]),
        (
            IMAGE + "f = Flatten(c) y = MatMul(f, v) }",
            {"w": CONV, "v": weights(4 * 35 * 35, 2)},
            [1, 3, 70, 70],
        ),
        (IMAGE + "y = Add(c, v) }", {"w": CONV, "v": weights(4, 21, 27)}, [1, 3, 42, 54]),
        ("(float[batch, 4] x) => (float[] y) { r = Relu(x) y = Gather(r, at) }", {"at": np.array(1)}, [2, 4]),
        (
            "(float[batch, n] x) => (float[] y) { r = Relu(x) y = Gather<axis = 1>(r, at) }",
            {"at": np.array(6999)},
            [1, 7000],
        ),
        (
            "(float[batch, n] x) => (seq(map(int64, float)) y) {"
            "p = Softmax(x) y = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2, 3, 4, 5, 6, 7]>(p) }",
            {},
            [1, 7],
        ),
    ],
    ids=["reshape", "oblong", "matmul", "broadcast", "batch", "gather", "labels"],
)
def test_the_graph_gives_the_size(tmp_path, graph, constants, shape):
    model = models.save(models.from_text(graph, **constants), tmp_path)
    assert ortprof_json("run", model, *ONCE)["inputs"][0]["shape"] == shape


def test_a_node_that_no_input_can_cure_leads_the_message(tmp_path):
    graph = '(float[batch, 4] x) => (float[] y) { r = Relu(x) ["pick"] y = Gather<axis = 1>(r, at) }'
    message = refusal("run", models.save(models.from_text(graph, at=np.array([9])), tmp_path))
    assert message.startswith(
        "ortprof: node pick (Gather) cannot run on any input: it needs a size of at least 10"
    )
    assert "--shape" not in message
