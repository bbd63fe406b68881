"""The surroundings of jobs, where a change makes none of them rerun."""

import os
import shlex
import signal
import sys
import threading
from contextlib import suppress

import psutil

from manyview.data.published.sources import MIRROR_VARIABLE
from manyview.engines.supervisor import OWNER_VARIABLE
from manyview.studies.common.config import Config


def export_job_variables(config: Config) -> None:
    os.environ[OWNER_VARIABLE] = str(os.getpid())
    if config.data_mirror:
        os.environ[MIRROR_VARIABLE] = os.path.expanduser(config.data_mirror)
    # For the conda that `make` links there, if the user has none.
    folders = [os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)]
    os.environ["PATH"] = os.pathsep.join(folders)


def python_command(uses_conda: bool) -> str:
    """How each job's command begins. It puts the job's own Python first, and starts it.

    Activation alone doesn't: conda puts an env where the previous one stood on the PATH, which
    may be behind a venv, pyenv or ~/.local/bin.
    """
    own = '"$CONDA_PREFIX/bin"' if uses_conda else shlex.quote(os.path.dirname(sys.executable))
    return f'export PATH={own}:"$PATH"; exec python -Ps'


def stop_on_hangup() -> None:
    """Makes a lost terminal end Snakemake as Ctrl-C does. Under nohup, it goes on."""
    in_charge = threading.current_thread() is threading.main_thread()
    if in_charge and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, _hang_up)


def _hang_up(*_: object) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the shell and the kernel each send one
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)  # a write to the dead terminal would cut the clean-up short
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.terminate()
    raise KeyboardInterrupt
