"""Two repairs to Snakemake's scheduling, for which it has no setting.

Both reach past its public interface. Each is made only in the releases that it was written for,
and only if those parts are as expected. Without them a study is still right.
"""

import os
import subprocess
from collections.abc import AsyncIterator, Iterable
from importlib import metadata
from typing import Any

from packaging.specifiers import SpecifierSet

_WRITTEN_FOR = {
    "snakemake": SpecifierSet(">=9.27,<10"),
    "snakemake-executor-plugin-slurm": SpecifierSet(">=2.8,<3"),
}
_DEFAULT_RATE = (100, 1)  # jobs, seconds
_SQUEUE_SECONDS = 60
# Variables with which a user narrows what squeue lists. profiles/generic/status.sh has them too.
_SQUEUE_FILTERS = (
    "SQUEUE_ACCOUNT",
    "SQUEUE_LICENSES",
    "SQUEUE_NAMES",
    "SQUEUE_PARTITION",
    "SQUEUE_QOS",
    "SQUEUE_USERS",
)


def drop_default_rate_limit(workflow: Any) -> bool:
    """The limit adds a timer for each finished job, and each one goes through all waiting jobs
    every second. That soon fills a core. --max-jobs-per-timespan can't turn it off, and with a long
    timespan the timers keep Snakemake from exiting. A limit of the user's own stays."""
    limit = getattr(getattr(workflow, "scheduler", None), "job_rate_limiter", None)
    rate = getattr(limit, "max_jobs", None), getattr(limit, "timespan", None)
    if rate != _DEFAULT_RATE or not _is_known("snakemake"):
        return False
    workflow.scheduler.job_rate_limiter = None
    return True


def settle_forgotten_slurm_jobs(workflow: Any) -> bool:
    """Without accounting, Slurm forgets a job MinJobAge after its end, and the plugin then waits
    for ever. Such a job succeeded if it wrote all its outputs, which are whole or absent."""
    executor: Any = getattr(getattr(workflow, "scheduler", None), "_executor", None)
    status_command = getattr(executor, "get_status_command", str)()
    if status_command != "squeue" or not all(map(_is_known, _WRITTEN_FOR)):
        return False
    before = _write_times(file for job in workflow.dag.needrun_jobs() for file in job.output)
    unsettled: dict[str, Any] = {}
    plugin_check = executor.check_active_jobs

    def noting(report: Any) -> Any:
        def settle(submitted: Any, *arguments: Any, **keywords: Any) -> None:
            unsettled.pop(submitted.external_jobid, None)
            report(submitted, *arguments, **keywords)

        return settle

    async def check(active: list[Any]) -> AsyncIterator[Any]:
        # What the plugin yields isn't enough: when its query fails, it drops every job.
        unsettled.update({one.external_jobid: one for one in active})
        async for _ in plugin_check(active):
            pass
        listed = _listed_jobs() if unsettled else None
        for number, submitted in list(unsettled.items()):
            if listed is None or number.partition("_")[0] in listed:
                yield unsettled.pop(number)
            elif _write_times(submitted.job.output).items().isdisjoint(before.items()) and all(
                map(os.path.exists, submitted.job.output)
            ):
                executor.report_job_success(submitted)
            else:
                message = f"Slurm has forgotten job {number}, which didn't write its outputs."
                executor.report_job_error(submitted, msg=message)

    executor.report_job_success = noting(executor.report_job_success)
    executor.report_job_error = noting(executor.report_job_error)
    executor.check_active_jobs = check
    return True


def _is_known(package: str) -> bool:
    try:
        return metadata.version(package) in _WRITTEN_FOR[package]
    except metadata.PackageNotFoundError:
        return False


def _write_times(files: Iterable[str]) -> dict[str, int]:
    return {str(file): os.stat(file).st_mtime_ns for file in files if os.path.exists(file)}


def _listed_jobs() -> set[str] | None:
    """Ours that Slurm still knows, with an array as one; None if it doesn't answer.

    A job that isn't listed counts as ended, so nothing in the user's shell may narrow the list.
    Jobs belong to the id of the process that submitted them, whatever LOGNAME says.
    """
    query = ["--all", "--noheader", "--states=all", "--format=%F", f"--user={os.getuid()}"]
    variables = {name: value for name, value in os.environ.items() if name not in _SQUEUE_FILTERS}
    try:
        listing = subprocess.check_output(
            ["squeue", *query], env=variables, text=True, timeout=_SQUEUE_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return set(listing.split())
