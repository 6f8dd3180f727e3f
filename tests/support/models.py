"""Small models with known structure."""

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

ODD_NAMES = ['say "hi"', "back\\slash\\new", "two\nlines", "=1+1", "</script><b>x</b>", "卷积|é,\x1b[31m"]


def weights(*shape, scale=0.1, seed=0):
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(np.float32)


def from_text(graph, opset=17, **constants):
    """A model from ONNX's text syntax. Each node without a name gets that of its first output."""
    model = parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}, "com.microsoft" : 1, "ai.onnx.ml" : 3]> g {graph}'
    )
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    for node in all_nodes(model.graph):
        node.name = node.name or node.output[0]
    return model


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def save(model, folder, name="model.onnx", **options):
    onnx.save(model, folder / name, **options)
    return folder / name


def chain(ops, shape, names=None, name="model"):
    """One unary node after another."""
    names = names or [f"n{at}" for at in range(len(ops))]
    nodes = [helper.make_node(op, [f"t{at}"], [f"t{at + 1}"], names[at]) for at, op in enumerate(ops)]
    ends = [helper.make_tensor_value_info(f"t{at}", onnx.TensorProto.FLOAT, shape) for at in (0, len(ops))]
    graph = helper.make_graph(nodes, name, ends[:1], ends[1:])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def odd_names():
    return chain(["Tanh", "Softmax", "Exp", "Sqrt", "Sin", "Erf"], [64, 256], ODD_NAMES)


def mlp(hidden=256, rows=32):
    return from_text(
        f"""(float[{rows}, 128] x) => (float[{rows}, 128] y) {{
            ["/fc1/MatMul"] a = MatMul(x, w1)
            ["/fc1/Tanh"] b = Tanh(a)
            ["/fc2/MatMul"] c = MatMul(b, w2)
            ["/fc2/Sigmoid"] d = Sigmoid(c)
            ["/fc3/MatMul"] y = MatMul(d, w3)
        }}""",
        w1=weights(128, hidden),
        w2=weights(hidden, 128),
        w3=weights(128, 128),
    )


def cnn():
    return from_text(
        """(float[batch, 3, height, width] image) => (float[batch, 10] y) {
            ["/stem/Conv"] a = Conv<pads = [1, 1, 1, 1], strides = [4, 4]>(image, w1)
            ["/stem/BatchNormalization"] b = BatchNormalization(a, scale, bias, bias, scale)
            ["/stem/Relu"] c = Relu(b)
            ["/block/Conv"] d = Conv<pads = [1, 1, 1, 1]>(c, w2)
            ["/block/Add"] e = Add(d, c)
            ["/block/Relu"] f = Relu(e)
            ["/head/Pool"] g = GlobalAveragePool(f)
            ["/head/Identity"] h = Identity(g)
            ["/head/Flatten"] i = Flatten(h)
            ["/head/MatMul"] y = MatMul(i, w3)
        }""",
        w1=weights(32, 3, 3, 3),
        w2=weights(32, 32, 3, 3),
        w3=weights(32, 10),
        scale=np.full(32, 1.5, np.float32),
        bias=weights(32),
    )


def loop_with_if(trips=6):
    """Each trip runs a MatMul, then Tanh or Sigmoid in turn. Both of those are named "activate"."""
    return from_text(
        """(float[64, 64] x) => (float[64, 64] y) {
            ["loop"] y = Loop<body = body (int64 i, bool go, float[64, 64] h) => (bool more, float[64, 64] next) {
                more = Identity(go)
                rest = Mod(i, two)
                odd = Cast<to = 9>(rest)
                product = MatMul(h, w)
                ["choose"] next = If<
                    then_branch = yes () => (float[64, 64] a) { ["activate"] a = Tanh(product) },
                    else_branch = no () => (float[64, 64] b) { ["activate"] b = Sigmoid(product) }
                >(odd)
            }>(trips, always, x)
        }""",
        w=weights(64, 64),
        two=np.array(2),
        trips=np.array(trips),
        always=np.array(True),
    )


def encoder(width=32):
    """One attention block over token ids, with a table of 50 words and one of 2 segments."""
    return from_text(
        f"""(int64[batch, sequence] input_ids, int64[batch, sequence] attention_mask,
             int64[batch, sequence] token_type_ids) => (float[batch, sequence, {width}] y) {{
            ["/embed/words/Gather"] a = Gather(words, input_ids)
            ["/embed/segments/Gather"] b = Gather(segments, token_type_ids)
            ["/embed/Add"] x = Add(a, b)
            ["/layer.0/query/MatMul"] q = MatMul(x, w1)
            ["/layer.0/key/MatMul"] k = MatMul(x, w2)
            ["/layer.0/Transpose"] kt = Transpose<perm = [0, 2, 1]>(k)
            ["/layer.0/MatMul"] scores = MatMul(q, kt)
            ["/mask/Cast"] m = Cast<to = 1>(attention_mask)
            ["/mask/Unsqueeze"] mask = Unsqueeze(m, one)
            ["/layer.0/Mul"] masked = Mul(scores, mask)
            ["/layer.0/Softmax"] p = Softmax(masked)
            ["/layer.0/MatMul_1"] y = MatMul(p, x)
        }}""",
        words=weights(50, width),
        segments=weights(2, width),
        w1=weights(width, width, seed=1),
        w2=weights(width, width, seed=2),
        one=np.array([1]),
    )


def misbehaving(fault):
    """Needs the tests' operator library. Its weights are denormal."""
    model = from_text(
        f'(float[64] x) => (float[64] y) {{ y = test.Misbehave<fault = "{fault}">(x, w) }}',
        w=np.full(64, 1e-40, np.float32),
    )
    model.opset_import.append(helper.make_opsetid("test", 1))
    return model


def calibration_reader():
    """For `cnn`."""
    from onnxruntime import quantization

    class Images(quantization.CalibrationDataReader):
        images = iter([{"image": weights(1, 3, 32, 32)}])

        def get_next(self):
            return next(self.images, None)

    return Images()


def quantise(original, quantised, form):
    """For `cnn`. `form` is "dynamic" or a QuantFormat."""
    from onnxruntime import quantization

    unsigned = quantization.QuantType.QUInt8
    if form == "dynamic":
        quantization.quantize_dynamic(original, quantised, weight_type=unsigned)
    else:
        quantization.quantize_static(
            original, quantised, calibration_reader(), form, activation_type=unsigned
        )
    return quantised
