"""Running the command in a process of its own, forked from one that has already imported the libraries.

Those imports take most of a short command's time. sdml's own modules are imported anew in each process.
"""

import os
import runpy
import sys
import time
from multiprocessing import get_context
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

LIBRARIES = "click msgspec regex requests rich.progress scipy.optimize sklearn.svm sqlalchemy.dialects.sqlite"
_CONTEXT = get_context("forkserver")
_CONTEXT.set_forkserver_preload(["__main__", *LIBRARIES.split()])
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does before it imports NumPy


def run_forked(command):
    """Like `subprocess.run` for a command that starts with `python -m sdml`, and is given no input."""
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path in streams:
            path.touch()
        process = _CONTEXT.Process(target=_run, args=(command[2:], streams, dict(os.environ)))
        process.start()
        process.join(300)
        process.kill()
        return CompletedProcess(command, process.exitcode, *(path.read_text() for path in streams[1:]))


def _run(arguments, streams, environment):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.stdin, sys.argv, sys.dont_write_bytecode = os.fdopen(0), arguments, False
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    runpy.run_module("sdml", run_name="__main__")
