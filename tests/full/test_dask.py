import duckdb
import numpy as np
import pytest
from distributed import Client, LocalCluster
from python.examples import run_examples
from python.package import ortprof
from support import models, traces


def test_a_cluster_gives_the_same_report(tmp_path):
    paths = []
    for host in range(12):
        (tmp_path / str(host)).mkdir()
        feeds = {"x": np.ones((64, 64), np.float32)}
        paths.append(traces.record(models.loop_with_if(host + 1), feeds, tmp_path / str(host), runs=host + 2))
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster, Client(cluster) as client:
        expected = ortprof.report(paths, by="node").to_dict()
        assert ortprof.report(paths, by="node", executor=client.get_executor()).to_dict() == expected
        assert (
            ortprof.report(client.gather(client.map(ortprof.report, paths)), by="node").to_dict() == expected
        )
        with pytest.raises(ortprof.Error, match="does not exist"):
            ortprof.report(tmp_path / "absent.json", executor=client.get_executor())
    assert expected["runs"]["complete"] == sum(range(2, 14))


def test_the_manuals_examples_for_dask_and_duckdb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("python.md", heavy=True)
    from_json = (
        "SELECT sum(dur) FROM read_json('traces/*.json', sample_size = -1) WHERE args.op_name = 'Conv'"
    )
    from_parquet = "SELECT sum(dur) FROM 'events/*.parquet' WHERE args_op_name = 'Conv'"
    assert duckdb.sql(from_parquet).fetchall() == duckdb.sql(from_json).fetchall() != [(None,)]
    assert names["fleet"].rows == ortprof.report("traces").rows
