import numpy as np
import onnxruntime as ort
import pytest
from optimum.onnxruntime import ORTModelForFeatureExtraction, ORTModelForSeq2SeqLM
from python.package import ortprof
from transformers import AutoTokenizer


@pytest.mark.parametrize("profiling", [True, False])
@pytest.mark.parametrize("io_binding", [True, False])
def test_an_encoder(profiling, io_binding, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "Xenova/all-MiniLM-L6-v2"
    options = ort.SessionOptions()
    options.enable_profiling = profiling
    model = ORTModelForFeatureExtraction.from_pretrained(
        name, subfolder="onnx", file_name="model.onnx", session_options=options, use_io_binding=io_binding
    )
    tokens = AutoTokenizer.from_pretrained(name)("Where does the time go?", return_tensors="pt")
    expected = model(**tokens).last_hidden_state
    with ortprof.profile(model) as live:
        assert live.config.num_hidden_layers == 6
        for _ in range(3):
            np.testing.assert_allclose(live(**tokens).last_hidden_state, expected)
    report = live.report()
    # Only a bound session is timed by its own profiler, which also saw the run before the block.
    assert report.runs.complete == (4 if profiling and io_binding else 3)
    assert [op for _, op, _ in live.records()].count("Softmax") == 6
    assert {row.op: row.calls_per_run for row in report.rows}["Softmax"] == 6
    assert not list(tmp_path.iterdir())


def test_generating_with_several_sessions():
    model = ORTModelForSeq2SeqLM.from_pretrained("google-t5/t5-small", export=True)
    tokens = AutoTokenizer.from_pretrained("google-t5/t5-small")(
        "translate English to German: Hello", return_tensors="pt"
    )
    with ortprof.profile(model) as live:
        live.generate(**tokens, min_new_tokens=4, max_new_tokens=4)
    assert live.report("encoder").runs.complete == 1
    assert live.report().runs.complete == 1 + 4
    assert [(phase.name, phase.runs) for phase in live.report().phases][:2] == [("encode", 1), ("prefill", 1)]
    assert [session.name for session in live.report().sessions][:2] == ["encoder", "decoder"]
    assert live.records() != live.records("encoder")
    with pytest.raises(ortprof.UsageError, match="encoder, decoder"):
        live.report("coder")
