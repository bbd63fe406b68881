import json
import os
import shutil
import subprocess

import pytest

from support import Project, fake_engine, is_running, wait_until

pytestmark = pytest.mark.skipif(
    not os.environ.get("MANYVIEW_TEST_SLURM"), reason="needs Slurm: run tests/cluster/run as root"
)

PROMPT = ["--seconds-between-status-checks=2", "--latency-wait=5"]


def submitted():
    return subprocess.check_output(
        ["squeue", "--noheader", "--states=all", "--format=%i %m"], text=True
    ).splitlines()


def finish(process):
    output, _ = process.communicate(timeout=400)
    assert process.returncode == 0, output


def test_slurm_batches_searches_and_gives_the_scores_of_a_local_run(tmp_path):
    small = {"native": {"options": {"candidates": 10_000}}}
    project = Project(
        tmp_path, engines=["operon", "native"], seeds=[0, 1], engine_definitions=small
    )
    before = len(submitted())
    finish(
        project.start(
            "searches",
            "--profile",
            "profiles/slurm",
            "--slurm-init-seconds-before-status-checks=2",
            *PROMPT,
        )
    )
    assert len(submitted()) == before + 1

    project.config["name"] = "local"
    finish(project.start("searches"))
    remote, local = (
        [
            json.loads(path.read_text())
            for path in sorted(tmp_path.glob(f"results/{name}/runs/*/*/*/seed*"))
        ]
        for name in ("t", "local")
    )
    assert [run["status"] for run in remote] == ["ok"] * 4
    for key in ("model", "engine_loss"):
        assert [run[key] for run in remote] == [run[key] for run in local]


def test_a_cancelled_batch_is_retried_with_more_memory_and_loses_nothing(tmp_path):
    hold = tmp_path / "hold"
    hold.touch()
    # Whichever search comes second waits.
    line = fake_engine(trace=str(tmp_path), hold=str(hold)) | {
        "expected_seconds": 5,
        "memory_mb": 300,
    }
    project = Project(tmp_path, seeds=[0, 1], engine_definitions={"line": line})
    workflow = project.start("searches", "--profile", "profiles/generic", *PROMPT)
    wait_until(lambda: len(project.traces()) == 2 or workflow.poll() is not None, 200)
    first, second = project.traces()
    subprocess.run(["scancel", "--user=root"], check=True)
    wait_until(lambda: not any(map(is_running, second["pids"])))
    hold.unlink()
    finish(workflow)
    assert [trace["seed"] for trace in project.traces()] == [first["seed"], *[second["seed"]] * 2]
    assert [
        json.loads(path.read_text())["status"] for path in tmp_path.glob("results/t/runs/*/*/*/*")
    ] == ["ok"] * 2
    assert {"300M", "600M"} <= {job.split()[1] for job in submitted()}


@pytest.mark.parametrize("profile", ["slurm", "generic"])
def test_jobs_that_slurm_has_forgotten_are_settled_by_what_they_did(tmp_path, profile, monkeypatch):
    """As with MinJobAge past: squeue lists no job that has ended. The first one is killed."""
    forgetful = tmp_path / "bin/squeue"
    forgetful.parent.mkdir()
    forgetful.write_text(
        "#!/bin/sh\n"
        'for word; do shift; [ "$word" = --states=all ] || set -- "$@" "$word"; done\n'
        f'exec {shutil.which("squeue")} --states=PD,R,CF,CG "$@"\n'
    )
    forgetful.chmod(0o755)
    monkeypatch.setenv("PATH", f"{forgetful.parent}:{os.environ['PATH']}")
    hold = tmp_path / "hold"
    line = fake_engine(trace=str(tmp_path), hold=str(hold)) | {"memory_mb": 300}
    project = Project(tmp_path, engine_definitions={"line": line})
    project.run("searches")  # so that an old result is in place
    hold.touch()
    prompt = [*PROMPT, *["--slurm-init-seconds-before-status-checks=2"] * (profile == "slurm")]
    workflow = project.start("searches", "--forcerun=search", "--profile", profile, *prompt)
    wait_until(lambda: len(project.traces()) == 2 or workflow.poll() is not None, 200)
    subprocess.run(["scancel", "--user=root"], check=True)
    wait_until(lambda: not any(map(is_running, project.traces()[1]["pids"])))
    hold.unlink()
    finish(workflow)
    assert len(project.traces()) == 3
