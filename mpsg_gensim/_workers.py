"""Runs jobs on threads, so that an error or Ctrl-C anywhere stops them all."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

_Kernel = TypeVar("_Kernel")
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


class Workers(Generic[_Kernel]):
    """Threads that each own a kernel object. None is running once the `with` block is left."""

    def __init__(self, count: int, new_kernel: Callable[[], _Kernel], backlog: int = 2) -> None:
        self._new_kernel = new_kernel
        self._max_pending = count * (1 + max(backlog, 1))
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="mpsg")
        self._local = threading.local()
        self._stopping = False
        self.kernels: list[_Kernel] = []

    def __enter__(self) -> "Workers[_Kernel]":
        return self

    def __exit__(self, *error: Any) -> None:
        self._stopping = True
        for kernel in self.kernels:
            if hasattr(kernel, "stopped"):  # The others' jobs are short.
                kernel.stopped = True
        self._pool.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[_Kernel, _Job], _Result], jobs: Iterable[_Job]
    ) -> Iterator[_Result]:
        """Yield the results in order. `jobs` is read in the calling thread, a little ahead."""
        pending: deque[Future[_Result]] = deque()
        for job in jobs:
            pending.append(self._pool.submit(self._run, work, job))
            while len(pending) >= self._max_pending or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _run(self, work: Callable[[_Kernel, _Job], _Result], job: _Job) -> _Result:
        if not hasattr(self._local, "kernel"):
            self._local.kernel = self._new_kernel()
            self.kernels.append(self._local.kernel)
        if self._stopping:
            raise InterruptedError
        return work(self._local.kernel, job)
