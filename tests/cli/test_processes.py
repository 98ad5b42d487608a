"""What only shows in a real process: pipes, signals, terminals, memory and start-up."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest
from conftest import ROOT, SAMPLES, opened, save

import nnrecall
from benchmarks.data import flipped
from benchmarks.timing import measure
from nnrecall.cli.terminal import PROGRESS_AFTER_SECONDS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and signals")


def shell(command, **variables):
    return subprocess.run(
        ["bash", "-c", command], capture_output=True, text=True, env=os.environ | variables
    )


def started(*arguments):
    # A shell's background job ignores Ctrl-C, and the tests may be one.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        return subprocess.Popen(["nnrecall", *arguments], **pipes, bufsize=0, process_group=0)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.fixture
def many(digits):
    """A list of names that is long enough to start workers."""
    with open("list.txt", "w") as names:
        names.writelines(f"{SAMPLES}/noisy/digits/{i % 10}.bmp\n" for i in range(1500))


def test_names_and_streamed_pictures_are_answered_as_they_arrive(cli, digits):
    with started("classify", "--files-from", "-") as by_name, started("classify") as by_stream:
        for label in "42":
            by_name.stdin.write(f"{digits}/{label}.bmp\n".encode())
            by_stream.stdin.write(
                cli("distort", f"{digits}/{label}.bmp", "--files-from", "-", "-o", "-").data
            )
            for process in (by_name, by_stream):
                assert process.stdout.readline().split(b"\t")[1:3] == [b"match", label.encode()]


def test_a_png_frame_is_answered_before_the_next_comes(digits):
    with started("classify") as process:
        for label in "42":
            process.stdin.write(
                Path(save("frame.png", opened(digits / f"{label}.bmp"))).read_bytes()
            )
            assert process.stdout.readline().split(b"\t")[1:3] == [b"match", label.encode()]


def test_with_nothing_to_read_the_usage_has_an_example():
    run = shell("nnrecall restore < /dev/null")
    assert run.returncode == 2 and "nnrecall restore scan.jpg" in run.stderr


def test_jobs_change_nothing(many):
    one, two = (shell(f"nnrecall classify --files-from list.txt --jobs {jobs}") for jobs in (1, 2))
    assert one.stdout == two.stdout and one.stdout.count("\tmatch\t") == 1500
    assert one.stderr == two.stderr == ""


@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C", "kill"])
def test_it_ends_silently_and_leaves_no_worker(many, ending):
    with started(
        "classify", *["--files-from", "list.txt", "--jobs", "2", "--format", "json"]
    ) as process:
        process.stdout.readline()
        if ending == "closed pipe":
            process.stdout.close()
        elif ending == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.read()
        assert process.stderr.read() == b""  # returns once every worker has gone
    assert process.returncode == {"closed pipe": -signal.SIGPIPE, "Ctrl-C": 130, "kill": -9}[ending]


def workers_of(process):
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


def test_a_killed_worker_is_one_line(digits):
    # Long names fill the pipe to the workers, which then breaks.
    Path("list.txt").write_text(f"{digits}/{'./' * 150}1.bmp\n" * 3000)
    with started("classify", "--files-from", "list.txt", "--jobs", "2") as process:
        process.stdout.readline()
        first, second = workers_of(process)
        os.kill(first, signal.SIGKILL)
        try:
            error = process.communicate(timeout=60)[1].decode()
        finally:
            process.kill()  # a hang must fail this test, and not stop the whole run
    assert process.returncode == 2 and not os.path.exists(f"/proc/{second}")
    assert error == "nnrecall: a worker was killed, perhaps for lack of memory: try fewer --jobs\n"


def test_a_worker_that_dies_as_it_answers_is_not_waited_for():
    Path("dying.py").write_text(
        """
import os
from multiprocessing.connection import Connection
from nnrecall.running.workers import Pool

def cut_short():
    Connection._send = lambda pipe, data: (os.write(pipe.fileno(), data[:-1]), os._exit(1))

list(Pool(str, 2, cut_short).in_order([1]))
"""
    )
    assert "a worker was killed" in shell(f"timeout 60 {sys.executable} dying.py").stderr


def test_a_second_ctrl_c_does_not_wait_for_busy_workers(many):
    os.mkfifo("never.png")
    Path("list.txt").write_text("never.png\n" + Path("list.txt").read_text())
    with (
        started("classify", "--files-from", "list.txt", "--jobs", "2") as process,
        open("never.png", "wb"),  # opens once a worker reads it, and keeps that worker waiting
    ):
        os.killpg(process.pid, signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130


@pytest.mark.parametrize("fault", ["KeyError", "EOFError", "BrokenPipeError", "MemoryError"])
def test_any_failure_is_one_line(digits, fault):
    Path("faulty.py").write_text(
        "import nnrecall.cli, nnrecall.io.inputs\n"
        f"def fail(*_): raise {fault}('two\\nlines')\n"
        "nnrecall.io.inputs.Inputs.arrivals = fail\n"
        "nnrecall.cli.main()"
    )
    run = shell(f"python faulty.py show {digits}")
    assert (run.returncode, run.stderr.count("\n"), run.stderr[:10]) == (2, 1, "nnrecall: ")


@pytest.mark.parametrize(
    "rest", ["2> /dev/full", "2>&-", ">&-", "--top 0 2> /dev/full", "--help > /dev/full"]
)
def test_a_failure_exits_2_even_if_it_cannot_be_told(rest):
    run = shell(f"nnrecall show missing.png {rest}", PYTHONUNBUFFERED="")
    assert (run.returncode, run.stdout) == (2, "")


@pytest.mark.parametrize(
    "command", ["classify {}/1.bmp", "restore {}/1.bmp -o -", "inspect", "--help"]
)
def test_a_full_disk_is_one_line(digits, command):
    run = shell(f"nnrecall {command.format(digits)} > /dev/full")
    assert (run.returncode, run.stderr) == (
        2,
        "nnrecall: standard output: No space left on device\n",
    )


def test_additions_at_once_lose_nothing(digits):
    shell(f"for c in A B C D; do nnrecall train --add {SAMPLES}/letters/$c.png & done; wait")
    assert "".join(nnrecall.load("model.nnr").classes) == "0123456789ABCD"


def on_a_terminal(command, **variables):
    return shell(f"script -qec '{command}' /dev/null", TERM="xterm", **variables).stdout


@pytest.mark.skipif(not shutil.which("script"), reason="needs script, for a terminal")
def test_a_terminal_gets_a_table_with_colour_unless_refused_and_a_progress_bar(digits):
    assert "\x1b[32mmatch" in on_a_terminal(f"nnrecall classify {digits}", NO_COLOR="")
    plain = on_a_terminal(f"nnrecall classify {digits}", NO_COLOR="1")
    assert plain.startswith("input ") and "\x1b" not in plain
    # The bar's clock is running once the first records are out, however slow the start was.
    wait = f"until test -s records; do sleep 0.05; done; sleep {PROGRESS_AFTER_SECONDS}"
    slow = f"(echo {digits}; {wait}; echo {digits}) | nnrecall classify --files-from - > records"
    assert "20/?" in on_a_terminal(slow)


def test_shell_completion():
    words = {"COMP_WORDS": "nnrecall classify --match p", "COMP_CWORD": "3"}
    assert shell("nnrecall", _NNRECALL_COMPLETE="bash_complete", **words).stdout == "plain,pixels\n"


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy"),
        ("restore {} -o out.png", "numba"),
        ("restore {} -o out.png", "matplotlib"),
        ("classify {}", "numba"),
        ("classify {}", "pypdfium2"),
        ("train {} --force", "numba"),
    ],
)
def test_start_up_imports_only_what_it_needs(digits, command, unwanted):
    run = shell(
        "nnrecall " + command.format(SAMPLES / "noisy/digits/1.bmp"), PYTHONPROFILEIMPORTTIME="1"
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "click" in imported and unwanted not in imported


def test_five_megapixel_patterns_need_under_300_mb():
    random = np.random.default_rng(0)
    patterns = (random.random((5, 64, 64)) < 0.7).repeat(16, 1).repeat(16, 2)
    paths = [save(f"big/{i}.png", pattern) for i, pattern in enumerate(patterns)]
    noisy = [save(f"{i}.png", each) for i, each in enumerate(flipped(patterns[:2], 0.2, random))]
    for arguments in (["train", *paths], ["restore", *noisy]):
        run = measure(["nnrecall", *arguments])
        assert run.megabytes < 300
    assert [line.split("\t")[1:3] for line in run.output.splitlines()] == [
        ["restored", "0"],
        ["restored", "1"],
    ]


def installed(project, folder):
    options = "--quiet --no-deps --no-build-isolation --no-index"
    assert shell(f"python -m pip install {options} --target {folder} {project}").returncode == 0
    return os.path.abspath(folder)


def test_the_demo_runs_from_a_built_wheel():
    site = installed(ROOT, "site")
    where = shell("python -c 'import nnrecall; print(nnrecall.__file__)'", PYTHONPATH=site)
    assert where.stdout.startswith(site)
    assert shell("site/bin/nnrecall demo", PYTHONPATH=site).returncode == 0


def test_a_plug_in_works_and_a_broken_one_breaks_only_itself():
    site = installed(ROOT / "examples/bayes", "site")
    os.mkdir(broken := f"{site}/broken-1.dist-info")
    with (
        open(f"{broken}/entry_points.txt", "w") as points,
        open(f"{broken}/METADATA", "w") as about,
    ):
        points.write("[nnrecall.engines]\nbroken = no_such_module:Engine\n")
        about.write("Name: broken\nVersion: 1\n")
    run = shell(
        f"nnrecall train {SAMPLES}/digits -q -e bayes --smoothing 0.5 --match pixels && "
        f"nnrecall classify {SAMPLES}/noisy/digits | cut -f 3 && "
        f"nnrecall train {SAMPLES}/digits -e broken",
        PYTHONPATH=site,
    )
    assert run.stdout.split() == list("0123456789")
    assert run.returncode == 2 and run.stderr.startswith(
        "nnrecall: the plug-in 'broken' failed to import"
    )
    assert "model.nnr: no engine is named 'bayes'" in shell("nnrecall inspect").stderr
