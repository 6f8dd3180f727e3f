import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import ortprof
import pytest
from support import traces


@pytest.fixture
def fleet(tmp_path):
    """Host n has n + 1 counted runs, in which Conv takes 10 (n + 1) µs."""
    return [
        traces.write(
            tmp_path, traces.steady([("a", "Conv", 10 * (n + 1)), ("b", "Relu", 5)], n + 2), f"{n}.json"
        )
        for n in range(4)
    ]


def test_pickled_reports_merge_exactly(fleet):
    parts = [pickle.loads(pickle.dumps(ortprof.report(trace))) for trace in fleet]
    merged = ortprof.report(ortprof.report(parts[:2]), parts[2], fleet[3], by="node")
    assert merged.rows[0].self_us == (10 * 1 + 20 * 2 + 30 * 3 + 40 * 4) / 10
    assert merged.to_dict() == ortprof.report(fleet, by="node").to_dict()


def test_a_pickle_keeps_the_view_and_the_runs_chosen(loop_trace):
    report = ortprof.report(loop_trace, by="node,shape", top=2, sort="calls", filter="a", run="2:4")
    copy = pickle.loads(pickle.dumps(report))
    assert (str(copy), copy.to_dict()) == (str(report), report.to_dict())


@pytest.mark.parametrize(
    "make_executor",
    [ThreadPoolExecutor, lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))],
)
def test_an_executor_changes_nothing(fleet, tmp_path, make_executor, monkeypatch):
    (tmp_path / "notes.json").write_text('{"no": "trace"}')
    with make_executor() as executor:
        for paths in (fleet, tmp_path):
            spread = ortprof.report(paths, executor=executor, warmup=0)
            assert spread.to_dict() == ortprof.report(paths, warmup=0).to_dict()
        assert spread.notes[-1].code == "skipped-file"
        monkeypatch.chdir(tmp_path)
        assert ortprof.report("1.json", executor=executor).traces == ["1.json"]
        with pytest.raises(ortprof.Error, match=r"notes\.json: this is not a trace"):
            ortprof.report(fleet, "notes.json", executor=executor)
