"""Text, CSV and Markdown, and the files that get written."""

import csv
import io
import os
import re
import resource
import subprocess
import unicodedata

import pytest
from support import models, traces
from support.command import ORTPROF, ortprof, ortprof_json, refusal
from support.terminal import in_terminal


@pytest.fixture
def trace(tmp_path):
    nodes = [(name, f"Op{at}", 1000 * (at + 1)) for at, name in enumerate([*models.ODD_NAMES, "long/" * 40])]
    return traces.write(tmp_path, traces.steady(nodes, gap=2000))


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


def test_a_shortened_table_still_adds_up(trace):
    text = ortprof("report", trace, "--top", 2).stdout
    assert re.findall(r"([\d.]+) ms +([\d.]+)%.*  (\S.*)", text.split("Operator")[1]) == [
        ("7.00", "23.3", "Op6"),
        ("6.00", "20.0", "Op5"),
        ("15.0", "50.0", "(5 more)"),
        ("2.00", "6.7", "(outside nodes)"),
        ("30.0", "100.0", "total"),
    ]
    assert re.findall(r"Op\d", ortprof("report", trace, "--filter", "op1|*3", "--sort", "name").stdout) == [
        "Op1",
        "Op3",
    ]
    assert len(ortprof_json("report", trace, "--top", 2, "--filter", "op1")["rows"]) == 7


@pytest.mark.parametrize("columns", [40, 60, 80, 120])
def test_text_fits_the_terminal_and_holds_no_control_character(trace, columns):
    text = in_terminal(["report", trace, "--by", "node"], columns, NO_COLOR="1")
    assert max(map(width, text.splitlines())) <= columns
    assert "\x1b" not in text


def test_colour_is_for_terminals_only(trace):
    assert "\x1b[1m" in in_terminal(["report", trace], 80)
    assert "\x1b" not in ortprof("report", trace, "--by", "node").stdout


def test_csv_holds_every_name_and_no_formula(trace):
    rows = list(csv.DictReader(io.StringIO(ortprof("report", trace, "--by", "node", "--csv").stdout)))
    assert [row["node"] for row in rows[:0:-1]] == [name.replace("=1", "'=1") for name in models.ODD_NAMES]
    assert float(rows[0]["self_us"]) == 7000


def test_markdown_keeps_names_as_text(trace):
    table = [
        line
        for line in ortprof("report", trace, "--by", "node", "--format", "md").stdout.splitlines()
        if line[:1] == "|"
    ]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table}) == 1
    assert "&lt;/script&gt;&lt;b&gt;" in "".join(table)


def test_files_match_standard_output(trace, tmp_path):
    ortprof(
        "report",
        trace,
        *(word for end in ("json", "csv", "md", "runs.csv") for word in ("-o", tmp_path / f"out.{end}")),
    )
    for form in ("json", "csv", "md"):
        assert (tmp_path / f"out.{form}").read_text() == ortprof("report", trace, "--format", form).stdout
    assert (tmp_path / "out.runs.csv").read_text().splitlines()[1:3] == [
        "0,30000.000,warmup",
        "1,30000.000,counted",
    ]


def test_an_input_is_never_overwritten(trace, tmp_path):
    before = trace.read_bytes()
    (tmp_path / "link.json").symlink_to(trace)
    for source, output in ((trace, trace), (trace, tmp_path / "link.json"), (tmp_path, trace)):
        assert "never overwrites" in refusal("report", source, "-o", output)
    with trace.open() as redirected:
        assert "never overwrites" in refusal("report", "-", "-o", trace, stdin=redirected)
    assert trace.read_bytes() == before


def test_a_failed_write_leaves_the_old_file_and_no_other(trace, tmp_path):
    (tmp_path / "out.json").write_text("old")
    tiny_disk = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    assert (
        "cannot write"
        in ortprof("report", trace, "-o", tmp_path / "out.json", status=1, preexec_fn=tiny_disk).stderr
    )
    assert (tmp_path / "out.json").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["out.json", "trace.json"]
    assert "cannot write" in refusal("report", trace, "-o", tmp_path / "absent/out.json")


def test_a_closed_pipe_is_no_failure_but_a_full_device_is(trace):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([ORTPROF, "report", trace], stdout=writer).returncode == 0
    with open("/dev/full", "w") as full:
        done = subprocess.run([ORTPROF, "report", trace], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "No space" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ([], "name a command"),
        (["reprot"], "Did you mean report?"),
        (["report"], "name a trace"),
        (["report", "t", "--by", "nodes"], "Did you mean node?"),
        (["report", "t", "-o", "x.pdf"], ".html"),
        (["run", "m", "--runs", "-1"], "whole number"),
        (["run", "m", "--nonsense"], "--help"),
        (["diff", "m", "--fail-if-slower", "0.05"], "percentage"),
    ],
)
def test_wrong_usage_exits_2_with_a_hint(words, hint):
    assert hint in refusal(*words, status=2)


def test_csv_on_a_terminal_spells_out_escapes(trace):
    shown = in_terminal(["report", trace, "--by", "node", "--csv"], 80)
    assert ("\x1b[31m" in shown, "\\x1b[31m" in shown) == (False, True)


def test_csv_with_no_rows_has_a_header(tmp_path):
    words = ("run", models.save(models.mlp(), tmp_path), "--runs", 2, "--method", "none", "--csv")
    assert ortprof(*words).stdout == "op,nodes,calls_per_run,self_us,share\n"
