import asyncio
import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from manyview.studies.common import scheduling
from support import REPO, Project, load_regression, load_study


def test_resources_follow_the_engine_the_limit_and_the_attempt():
    paper, quick = load_study().demand, load_study(time_limit=20).demand
    assert [paper(one).batch for one in ("operon", "eggp", "pysr")] == ["short", "medium", None]
    assert quick("pysr").batch == "short"
    assert [paper("eggp").memory_mb(attempt) for attempt in (1, 2, 3)] == [2000, 4000, 8000]
    assert [paper("operon").runtime_minutes(attempt) for attempt in (1, 2)] == [3, 33]
    assert paper("pysr").runtime_minutes(1) == 33


@pytest.mark.parametrize(("setting", "hours"), [({}, 73), ({"max_job_hours": 12}, 12)])
def test_no_job_asks_for_more_than_the_cap(setting, hours):
    study = load_regression(**setting)
    for method in study.grid.engines:
        for attempt, batch_size in [(1, 1), (2, 1), (2, 5), (3, 20)]:
            assert (
                study.demand(method).runtime_minutes(attempt, batch_size) * batch_size <= 60 * hours
            )
    assert study.demand("linear-regression").runtime_minutes(2, 20) == 3 * hours


def test_a_retried_batch_shares_the_cap(tmp_path):
    few = {"datasets": ["1027_ESL"], "methods": ["linear-regression"]}
    project = Project(tmp_path, regression=few, max_job_hours=10)
    plan = project.run("regression", "-n", "--attempt=2", "--group-components", "short=20")
    assert set(re.findall(r"runtime=(\d+)", plan)) == {"30"}


def test_snakemake_schedules_only_when_a_job_ends(tmp_path):
    """Its rate limit would have it go through all waiting jobs again and again."""
    output = Project(tmp_path, seeds=list(range(8))).run("searches", "--verbose")
    assert 8 <= output.count("Resources before job selection") <= 8 + 8 + 2


def test_a_snakemake_that_we_dont_know_is_left_alone(monkeypatch):
    def workflow(**limit):
        return SimpleNamespace(scheduler=SimpleNamespace(job_rate_limiter=SimpleNamespace(**limit)))

    assert scheduling.drop_default_rate_limit(workflow(max_jobs=100, timespan=1))
    for other in (object(), workflow(renamed=100), workflow(max_jobs=5, timespan=1)):
        assert not scheduling.drop_default_rate_limit(other)
        assert not scheduling.settle_forgotten_slurm_jobs(other)
    monkeypatch.setattr(scheduling.metadata, "version", lambda package: "10.0.0")
    assert not scheduling.drop_default_rate_limit(workflow(max_jobs=100, timespan=1))


@pytest.fixture(params=["LOGNAME", "SQUEUE_USERS", "SQUEUE_PARTITION", "SQUEUE_NAMES"])
def misleading_shell(request, tmp_path, monkeypatch):
    """Our job 7 is running, and one variable names something else. As the real one does, this
    squeue lists nothing for another user, or for a filter in its variables."""
    squeue = tmp_path / "squeue"
    squeue.write_text(
        """#!/bin/sh
        [ -z "$SQUEUE_USERS$SQUEUE_PARTITION$SQUEUE_NAMES" ] || exit 0
        for word; do
          case $word in
            --user="$(id -u)" | --user="$(id -un)") ;;
            --user=*) exit 0 ;;
            --format=%F) answer=7 ;;
            --format=%T) answer=RUNNING ;;
          esac
        done
        echo $answer
        """
    )
    squeue.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv(request.param, "other")


def test_a_running_slurm_job_is_found_whatever_the_shell_says(tmp_path, misleading_shell):
    async def plugin_check(active):
        for submitted in active:
            yield submitted

    async def still_active(active):
        return [submitted async for submitted in executor.check_active_jobs(active)]

    settled = []
    executor = SimpleNamespace(
        get_status_command=lambda: "squeue",
        check_active_jobs=plugin_check,
        report_job_success=settled.append,
        report_job_error=lambda submitted, msg: settled.append(submitted),
    )
    job = SimpleNamespace(output=[str(tmp_path / "unwritten.json")])
    workflow = SimpleNamespace(
        scheduler=SimpleNamespace(_executor=executor),
        dag=SimpleNamespace(needrun_jobs=lambda: [job]),
    )
    running = SimpleNamespace(external_jobid="7", job=job)
    forgotten = SimpleNamespace(external_jobid="6", job=job)
    assert scheduling.settle_forgotten_slurm_jobs(workflow)
    assert asyncio.run(still_active([running, forgotten])) == [running]
    assert settled == [forgotten]


def test_the_generic_profile_finds_a_running_job_whatever_the_shell_says(misleading_shell):
    status = subprocess.check_output([REPO / "profiles/generic/status.sh", "7"], text=True)
    assert status == "running\n"


def test_downloads_go_a_few_at_a_time(tmp_path, mirror):
    names = load_study().config.datasets
    project = Project(tmp_path, REPO, datasets=names, data_mirror=str(mirror))
    command = [f"data/raw/.checked/{name}" for name in names]
    project.arguments = lambda *words, own=project.arguments: [*own(*words), "--cores=8"]
    assert max(map(int, re.findall(r"Execute (\d+) jobs", project.run(*command)))) == 3
