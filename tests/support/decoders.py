"""One tiny language model in each layout of export, and the same model in NumPy."""

import json

import numpy as np

from support import models

WIDTH, VOCABULARY, POSITIONS = 16, 300, 1024
CACHE = "float[batch_size, 1, past_sequence_length, 16]"
CROSS = "float[batch_size, 1, encoder_sequence_length, 16]"
IDS = "int64[batch_size, sequence_length]"
HIDDEN = "float[batch_size, encoder_sequence_length, 16]"


def make_weights(vocabulary=VOCABULARY, nudge=0.0):
    shapes = {
        "words": (vocabulary, WIDTH),
        "places": (POSITIONS, WIDTH),
        "wk": (WIDTH, WIDTH),
        "head": (WIDTH, vocabulary),
    }
    weights = {
        name: models.weights(*shape, scale=1, seed=seed) for seed, (name, shape) in enumerate(shapes.items())
    }
    return {**weights, "head": weights["head"] + models.weights(WIDTH, vocabulary, scale=nudge, seed=9)}


def logits_after(text, source=None, **variant):
    """With no cache: it reads the whole text again."""
    w = make_weights(**variant)
    hidden = (
        w["words"][text] + w["places"][: len(text)] + (0 if source is None else w["words"][source].mean(0))
    )
    keys = hidden @ w["wk"]
    scores = keys @ hidden[-1] / 4
    attention = np.exp(scores - scores.max())
    return (attention / attention.sum() @ keys + hidden[-1]) @ w["head"]


def greedy(prompt, count, source=None):
    text = list(prompt)
    for _ in range(count):
        text.append(int(logits_after(text, source).argmax()))
    return text[len(prompt) :]


def _model(inputs, outputs, body, **variant):
    """A dot in a name is written as a double underscore."""
    numbers = {
        "zero": np.array([0]),
        "one": np.array([1]),
        "minus": np.array([-1]),
        "end": np.array([9999]),
        "quarter": np.float32(0.25),
        "step": np.array(1),
    }
    constants = {**make_weights(**variant), **numbers, "dummy": np.zeros((1, 1, 0, WIDTH), "f")}
    used = {name: np.asarray(value) for name, value in constants.items() if name in body}
    model = models.from_text(f"({inputs}) => ({outputs}) {{ {body} }}", **used)
    for node in models.all_nodes(model.graph):
        for names in (node.input, node.output):
            names[:] = [name.replace("__", ".") for name in names]
    for value in (*model.graph.input, *model.graph.output):
        value.name = value.name.replace("__", ".")
    return model


def _layer(past="past_key_values__0__key", present="present__0__key", at=""):
    """From h to logits. `at` keeps the names of two branches apart."""
    return f"""k{at} = MatMul(h{at}, wk)  k4{at} = Unsqueeze(k{at}, one)
        {present} = {f"Concat<axis = 2>({past}, k4{at})" if past else f"Identity(k4{at})"}
        keys{at} = Squeeze({present}, one)  kt{at} = Transpose<perm = [0, 2, 1]>(keys{at})
        raw{at} = MatMul(h{at}, kt{at})  scores{at} = Mul(raw{at}, quarter)  p{at} = Softmax(scores{at})
        mixed{at} = MatMul(p{at}, keys{at})  state{at} = Add(mixed{at}, h{at})"""


def _write(folder, config, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in files.items():
        models.save(model, folder, name + ".onnx")
    place = folder.parent if folder.name == "onnx" else folder
    (place / "config.json").write_text(json.dumps({"max_position_embeddings": POSITIONS, **config}))
    return place


def optimum(folder, name="model", last_only=False, more_inputs="", **variant):
    head = (
        "last = Slice(state, minus, end, one)  logits = MatMul(last, head)"
        if last_only
        else "logits = MatMul(state, head)"
    )
    model = _model(
        f"{IDS} input_ids, {IDS} position_ids, int64[batch_size, total] attention_mask, {CACHE} past_key_values__0__key {more_inputs}",
        "float[b, n, v] logits, float[b, 1, t, 16] present__0__key",
        f"w = Gather(words, input_ids)  q = Gather(places, position_ids)  h = Add(w, q)  {_layer()}  {head}",
        **variant,
    )
    return _write(folder, {}, **{name: model})


def with_embedder(folder):
    decoder = _model(
        f"float[batch_size, sequence_length, 16] inputs_embeds, {IDS} position_ids, int64 num_logits_to_keep, {CACHE} past_conv__0",
        "float[b, n, 300] logits, float[b, 1, t, 16] present_conv__0",
        f"""q = Gather(places, position_ids)  h = Add(inputs_embeds, q)
        {_layer("past_conv__0", "present_conv__0")}  logits = MatMul(state, head)""",
    )
    embedder = _model(
        f"{IDS} input_ids", "float[b, n, 16] inputs_embeds", "inputs_embeds = Gather(words, input_ids)"
    )
    return _write(folder / "onnx", {}, decoder_model_merged=decoder, embed_tokens=embedder)


def genai(folder, shares=True, **session_options):
    cache = "float[batch_size, 1, past_sequence_length, kv_cache_dim]"
    model = _model(
        f"{IDS} ids, {IDS} position_ids, int64[batch_size, total] mask, {cache} k_in__0, {cache} v_in__0",
        "float[b, n, 300] scores, float[b, 1, t, d] k_out__0, float[b, 1, t, d] v_out__0",
        """w = Gather(words, ids)  q = Gather(places, position_ids)  h = Add(w, q)  k = MatMul(h, wk)
        count = ReduceSum<keepdims = 0>(mask, one)  total = Cast<to = 6>(count)  less = Sub(count, one)  lengths = Cast<to = 6>(less)
        all = Squeeze(total)
        mixed, k_out__0, v_out__0 = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>(
            h, k, k, k_in__0, v_in__0, lengths, all)
        state = Add(mixed, h)  scores = MatMul(state, head)""",
    )
    decoder = {
        "filename": "net.onnx",
        "head_size": WIDTH,
        "num_hidden_layers": 1,
        "session_options": session_options,
        "inputs": {
            "input_ids": "ids",
            "attention_mask": "mask",
            "past_key_names": "k_in.%d",
            "past_value_names": "v_in.%d",
        },
        "outputs": {"logits": "scores", "present_key_names": "k_out.%d", "present_value_names": "v_out.%d"},
    }
    config = {
        "model": {"context_length": 600, "vocab_size": VOCABULARY, "decoder": decoder},
        "search": {"past_present_share_buffer": shares},
    }
    _write(folder, {}, net=model)
    (folder / "genai_config.json").write_text(json.dumps(config))
    return folder


def encoder_decoder(folder, merged):
    """The decoder adds the mean of the encoder's states to each of its own."""
    own, cross = "past_key_values__0__decoder__key", "past_key_values__0__encoder__key"
    results = "float[b, n, 300] logits{0}, float[b, 1, t, 16] present__0__decoder__key{0}"
    with_cross = results + ", float[b, 1, e, 16] present__0__encoder__key{0}"

    def step(is_later, at=""):
        source = cross if is_later else f"present__0__encoder__key{at}"
        start = (
            f"lengths{at} = Shape({own})  first{at} = Gather(lengths{at}, two)"
            if is_later
            else f"first{at} = Squeeze(zero)  {source} = Unsqueeze(encoder_hidden_states, one)"
        )
        return f"""{start}  sizes{at} = Shape(input_ids)  count{at} = Gather(sizes{at}, step)  stop{at} = Add(first{at}, count{at})
            positions{at} = Range(first{at}, stop{at}, step)  w{at} = Gather(words, input_ids)  q{at} = Gather(places, positions{at})
            mean{at} = ReduceMean<axes = [2], keepdims = 0>({source})  sum{at} = Add(w{at}, q{at})  h{at} = Add(sum{at}, mean{at})
            {_layer(own if is_later else "", f"present__0__decoder__key{at}", at)}  logits{at} = MatMul(state{at}, head)"""

    two = "two = Add(step, step)"
    encoder = _model(
        "int64[batch_size, encoder_sequence_length] input_ids, int64[batch_size, encoder_sequence_length] attention_mask",
        f"{HIDDEN} last_hidden_state",
        "last_hidden_state = Gather(words, input_ids)",
    )
    caches, states = f"{CACHE} {own}, {CROSS} {cross}", f"{HIDDEN} encoder_hidden_states"
    if merged:
        branches = f"""{two}  logits, present__0__decoder__key, present__0__encoder__key = If<
            then_branch = later () => ({with_cross.format("_a")}) {{ {step(True, "_a")}  present__0__encoder__key_a = Identity(dummy) }},
            else_branch = first () => ({with_cross.format("_b")}) {{ {step(False, "_b")} }}>(use_cache_branch)"""
        model = _model(
            f"{IDS} input_ids, {states}, {caches}, bool[1] use_cache_branch", with_cross.format(""), branches
        )
        for branch in model.graph.node[-1].attribute:
            for value in branch.g.output:
                value.name = value.name.replace("__", ".")
        files = {"decoder_model_merged": model}
    else:
        files = {
            "decoder_model": _model(f"{IDS} input_ids, {states}", with_cross.format(""), step(False)),
            "decoder_with_past_model": _model(
                f"{IDS} input_ids, {caches}", results.format(""), f"{two} {step(True)}"
            ),
        }
    return _write(folder, {"decoder_start_token_id": 7}, encoder_model=encoder, **files)
