import pytest
from python.installed import call
from support.command import ROOT, ortprof


@pytest.fixture(scope="module")
def shells():
    prefix = ROOT / "build/shells"
    if not (prefix / "bin/zsh").exists():
        call(
            "bash",
            "-c",
            'root=$0; source "$root/tools/environment.sh"; conda_install "$1" fish zsh',
            ROOT,
            prefix,
        )
    return prefix / "bin"


def test_fish(shells):
    script = ortprof("completion", "fish").stdout + "complete --do-complete 'ortprof tune m --goal l'"
    assert call(shells / "fish", "--no-config", "-c", script).split() == ["latency"]


def test_zsh(shells, tmp_path):
    (tmp_path / "completion").write_text(ortprof("completion", "zsh").stdout)
    press_tab = """
        zmodload zsh/zpty
        zpty shell $0 -f -i
        zpty -w shell 'autoload -U compinit; compinit -u -D; source completion'
        zpty -w shell 'ortprof() { echo "got $* end"; }'
        zpty -w shell $'ortprof tune m --goal l\\t'
        zpty -r shell line '*got tune*end*'
        print -r -- $line
    """
    printed = call(shells / "zsh", "-f", "-c", press_tab, shells / "zsh", cwd=tmp_path, timeout=60)
    assert "got tune m --goal latency end" in printed
