"""Runs jobs on threads, so that an error or Ctrl-C anywhere stops them all.

The threads share nothing but `SimpleQueue`s. `concurrent.futures` takes its locks in Python code,
where Ctrl-C can leave one held, or leave a thread running that the pool does not know of.
"""

import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from mpsg_gensim._base.settings import worker_count

_Kernel = TypeVar("_Kernel")
_Job = TypeVar("_Job")
_Done = TypeVar("_Done")

SHORT_JOBS = 8  # The `burst` for jobs that take some milliseconds.
_Reply = SimpleQueue[tuple[Any, BaseException | None]]  # Gets a job's result or its error.


class Workers(AbstractContextManager["Workers[_Kernel]"], Generic[_Kernel]):
    """Threads that each own a kernel object. None is at work once the `with` block is left.

    Args:
        backlog: The jobs that wait for each thread.
        burst: The calling thread sleeps until this many are done. To wake it for each of many
            short jobs costs a twentieth of the time, if the workers have every core. A lone worker
            leaves it one, and so keeps its queue short.
    """

    def __init__(
        self, count: int, new_kernel: Callable[[], _Kernel], backlog: int = 2, burst: int = 1
    ) -> None:
        self.count, self._new_kernel = worker_count(count), new_kernel
        self._burst = burst if self.count > 1 else 1
        self._max_pending = self.count * (1 + max(backlog, 1)) + self._burst - 1
        self._tasks: SimpleQueue[tuple[Callable[..., Any], Any, _Reply] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._stopping = False
        self.kernels: list[_Kernel] = []

    def __exit__(self, *error: Any) -> None:
        self._stopping = True
        for kernel in self.kernels:
            if hasattr(kernel, "stopped"):  # The others' jobs are short.
                kernel.stopped = True
        for _ in self._threads:
            self._tasks.put(None)
        # An abandoned generator gets here from the garbage collector: on any thread, or at exit.
        for thread in () if sys.is_finalizing() else self._threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join()

    def map(self, work: Callable[[_Kernel, _Job], _Done], jobs: Iterable[_Job]) -> Iterator[_Done]:
        """Yield the results in order. `jobs` is read in the calling thread, a little ahead."""
        pending: deque[_Reply] = deque()
        for job in jobs:
            pending.append(SimpleQueue())
            if len(self._threads) < min(len(pending), self.count):
                self._threads.append(threading.Thread(target=self._serve, name="mpsg", daemon=True))
                self._threads[-1].start()
            self._tasks.put((work, job, pending[-1]))
            if len(pending) >= self._max_pending:
                last = pending[self._burst - 1]
                last.put(_wait_for(last))
            while len(pending) >= self._max_pending or (pending and not pending[0].empty()):
                yield _result_of(pending.popleft())
        while pending:
            yield _result_of(pending.popleft())

    def _serve(self) -> None:
        kernel = None
        while task := self._tasks.get():
            work, job, reply = task
            try:
                if kernel is None:
                    self.kernels.append(kernel := self._new_kernel())
                if self._stopping:
                    return
                reply.put((work(kernel, job), None))
            except BaseException as error:
                reply.put((None, error))


@contextmanager
def holding_ctrl_c(on_press: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Put off the first Ctrl-C until the block has ended. A second one acts at once."""
    usual, pressed = signal.getsignal(signal.SIGINT), False

    def hold(*_: object) -> None:
        nonlocal pressed
        pressed = True
        signal.signal(signal.SIGINT, usual)
        on_press()

    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield  # Ctrl-C does not raise anything here.
        return
    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        usual(signal.SIGINT, None)


def _wait_for(reply: _Reply) -> tuple[Any, BaseException | None]:
    while True:
        with suppress(Empty):
            return reply.get(timeout=0.1)  # On Windows, Ctrl-C cannot break a wait.


def _result_of(reply: _Reply) -> Any:
    result, error = _wait_for(reply)
    if error is not None:
        raise error
    return result
