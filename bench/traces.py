"""`report` against DuckDB and pandas, and on every kind of trace."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import workloads
from timing import DATA, ORTPROF, cached, command, header, medians, peak_megabytes, row

RUNS_FOR_A_MILLION = 10_200
FEEDS = {"x": np.ones(4, np.float32)}
PANDAS = (
    "import json, sys, pandas; events = pandas.json_normalize(json.load(open(sys.argv[1])));"
    "print(events[events.cat == 'Node'].groupby('args.op_name').dur.sum())"
)


def query(trace: Path) -> Callable[[], object]:
    """Only the columns that it needs, and not its start-up."""
    columns = "{cat: 'VARCHAR', dur: 'BIGINT', args: 'STRUCT(op_name VARCHAR)'}"
    source = f"read_json('{trace}', format = 'array', columns = {columns})"
    text = f"SELECT args.op_name, sum(dur) FROM {source} WHERE cat = 'Node' GROUP BY 1"
    return lambda: duckdb.execute(text).fetchall()


def report(*words: object) -> Callable[[], object]:
    return command(ORTPROF, "report", *words)


def plain() -> Path:
    return workloads.transformer_trace("plain", RUNS_FOR_A_MILLION)


def wide() -> Path:
    return workloads.record("wide", workloads.trivial(50_000), [FEEDS] * 10)


def against_duckdb() -> None:
    source = plain()
    header("A million events", "Trace", "MB", "ortprof s", "Peak MB", "DuckDB s", "Ratio")
    for name, trace in {
        "one thread": source,
        "thread statistics": workloads.transformer_trace("threads", RUNS_FOR_A_MILLION, threads=2),
        "memory statistics": workloads.transformer_trace("memory", RUNS_FOR_A_MILLION, arena=True),
        "MiniLM": workloads.sentence_trace("minilm", lengths=1),
        "MiniLM, 32 lengths": workloads.sentence_trace("minilm-lengths", lengths=32),
        "250 input shapes": workloads.transformer_trace("shapes", RUNS_FOR_A_MILLION, lengths=250),
        "GPU kernels (written, not recorded)": workloads.with_kernels(source),
        "one line": workloads.rewritten("line.json", source, lambda event: [json.dumps(event)]),
        "indented": workloads.rewritten("indented.json", source, lambda event: [json.dumps(event, indent=2)]),
    }.items():
        times = medians({"ours": report(trace), "theirs": query(trace)})
        size = round(trace.stat().st_size / 1e6)
        row(
            name,
            size,
            times["ours"],
            peak_megabytes(ORTPROF, "report", trace),
            times["theirs"],
            times["theirs"] / times["ours"],
        )


def against_pandas() -> None:
    ours = medians({"ours": report(plain())})["ours"]
    theirs = medians({"theirs": command(sys.executable, "-c", PANDAS, plain())}, rounds=1)["theirs"]
    print(f"\nA pandas script takes {theirs:.1f} s, {theirs / ours:.0f} times as long.")


def other_work(title: str, source: Path) -> None:
    def damage(path: Path) -> None:
        path.write_bytes(source.read_bytes().replace(b'0000,"ph"', b'0000,ph"', 3)[:-999])

    jobs = {"the plain table": report(source)}
    jobs |= {
        f"--by {keys}": report(source, "--by", keys) for keys in ("node", "shape", "module", "run", "op,run")
    }
    jobs["--by node as JSON"] = report(source, "--by", "node", "--format", "json")
    jobs["--by node as CSV"] = report(source, "--by", "node", "--csv")
    jobs["--by run as CSV"] = report(source, "--by", "run", "--csv")
    jobs |= {
        f"-o x.{end}": report(source, "-o", DATA / f"x.{end}")
        for end in ("json", "html", "png", "svg", "runs.csv", "trace.json")
    }
    jobs["the saved profile"] = report(DATA / "x.trace.json")
    jobs["damaged and cut"] = report(cached(f"damaged-{source.name}", damage))
    jobs["diff of two"] = command(ORTPROF, "diff", source, source)
    jobs["diff by node"] = command(ORTPROF, "diff", source, source, "--by", "node")
    for tool in ("gzip", "zstd"):
        packed = workloads.compressed(source, tool)
        jobs[tool] = report(packed)
        jobs[f"{tool} -d alone"] = command(tool, "-dc", packed)
    times = medians(jobs)
    header(title, "Work", "s", "Against the plain table")
    for name, seconds in times.items():
        row(name, seconds, seconds / times["the plain table"])


def other_sizes() -> None:
    small = workloads.transformer_trace("small", 16)

    def copy_many(folder: Path) -> None:
        folder.mkdir()
        for number in range(1000):
            shutil.copy(workloads.transformer_trace("tiny", 3), folder / f"{number}.json")

    header("Other sizes", "Trace", "s", "Peak MB")
    for name, trace in {
        f"{small.stat().st_size / 1e6:.1f} MB": small,
        "1,000 files of 3 runs": cached("many", copy_many),
        "50,000 nodes, 10 runs": wide(),
        "a million runs of 3 nodes": workloads.repeated(
            "runs.json", workloads.record("few", workloads.trivial(3), [FEEDS] * 100_000), 10
        ),
        "ten million events": workloads.repeated("huge.json", plain(), 10),
    }.items():
        row(name, medians({"ours": report(trace)})["ours"], peak_megabytes(ORTPROF, "report", trace))


def main() -> None:
    against_duckdb()
    against_pandas()
    other_work("Other work on the first of those", plain())
    other_work("Other work on 50,000 nodes", wide())
    other_sizes()
