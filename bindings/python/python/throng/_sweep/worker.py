"""The program of a local worker: pickled runs come in, and their outcomes go out."""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import Any, BinaryIO

from throng._sweep.run import execute


def serve() -> None:
    # Ctrl-C reaches all processes of a terminal, and is the sweep's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What measures read and print must keep out of the pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while True:
        outcome = execute(*waiting.get())
        sys.stdout.flush()
        pickle.dump(outcome, replies)
        replies.flush()


def _listen(requests: BinaryIO, waiting: queue.SimpleQueue[Any]) -> None:
    """Ends the process as soon as the sweep is gone, even in the middle of a run."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    except EOFError:
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)
