import pickle

import ortprof
import pytest
from support import decoders, models
from support.programs import NATIVE, ort_library


@pytest.fixture
def command(tmp_path):
    return [NATIVE, ort_library(), models.save(models.mlp(2048), tmp_path, "net.onnx"), "path", "100"]


def test_record_gives_a_report_and_keeps_a_workload(command, tmp_path):
    report = ortprof.record(command, memory_pattern=True, threads=2, keep=tmp_path / "work", by="node")
    assert (report.program.exit_status, report.sessions[0].runs, len(report.rows)) == (0, 100, 5)
    assert report.overrides == ["--threads", "2", "--memory-pattern"]
    assert pickle.loads(pickle.dumps(report)).program.wall_us == report.program.wall_us
    assert ortprof.run(tmp_path / "work", runs=3).threads == 2


def test_a_program_that_fails_raises_nothing_and_one_that_is_missing_does():
    assert ortprof.record(["sh", "-c", "exit 4"]).program.exit_status == 4
    with pytest.raises(ortprof.Error, match="cannot start"):
        ortprof.record(["no-such-program"])
    with pytest.raises(ortprof.UsageError, match="list"):
        ortprof.record("python app.py")


def test_diff_and_tune_take_a_command(command, tmp_path):
    smaller = models.save(models.mlp(8), tmp_path, "smaller.onnx")
    assert ortprof.diff(command=command, b={"replace": {"net": smaller}}, runs=5).ratio < 1
    assert ortprof.tune(command=command, budget=2).trials


def test_a_language_model_takes_its_prompt_as_feeds(tmp_path):
    report = ortprof.run(decoders.optimum(tmp_path), {"input_ids": [[4, 9, 2]]}, generate=5, runs=3)
    assert report.generation.token_ids == decoders.greedy([4, 9, 2], 5)
    assert [
        point.generation.prompt_tokens
        for point in ortprof.run(tmp_path, prompt=[2, 6], runs=1).reports.values()
    ] == [2, 6]
