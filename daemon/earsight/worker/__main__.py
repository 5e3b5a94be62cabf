"""The child: runs each function that it is sent, until its input ends."""

import os
import pickle
import signal

from earsight.worker import LONGEST_JOB_S


def serve() -> None:
    with os.fdopen(0, "rb") as jobs, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not be taken for a reply
        while jobs.peek(1):
            job = pickle.load(jobs)
            signal.alarm(2 * LONGEST_JOB_S)  # ends a hung job that has outlived the daemon
            replies.write(_reply_to(job))
            replies.flush()
            signal.alarm(0)


def _reply_to(job: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(job)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:  # as text, or the daemon would import the library that raised it
        return pickle.dumps((None, f"{type(error).__name__}: {error}"))


serve()
