"""The transport: ranks that swap Python objects, wait without spinning, and fail together."""

import logging
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from time import sleep
from typing import Any, NamedTuple, TypeVar

from mpsg_gensim._base.workers import holding_ctrl_c
from mpsg_gensim._senses.team import ProcessTeam

logger = logging.getLogger(__name__)

_T = TypeVar("_T")

_SHORTEST_NAP, _LONGEST_NAP = 2e-5, 2e-3
# How fast naps grow. A message under way may advance only when polled; a late rank does not.
_DURING_TRANSFER, _BEFORE_ARRIVAL = 1.1, 2.0
# Where launchers say how many ranks they start: Open MPI's, MPICH's, srun and sbatch. The first
# that is set counts, since each may run within a larger job of the next.
_LAUNCHED = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS")


class _Failure(NamedTuple):
    """What a rank sends in place of the message that the others are waiting for."""

    error: BaseException


def world() -> Any:
    """The communicator of all ranks. The first call starts MPI."""
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:  # The latter if it finds no MPI library.
        raise ImportError(
            "training over MPI needs mpi4py and an MPI library. Run: pip install mpi4py, "
            "and pip install mpich too unless the system has its own MPI"
        ) from error
    return MPI.COMM_WORLD


def check_ranks_joined(world_size: int) -> None:
    """Under a launcher that MPI cannot talk to, every process is a world of its own."""
    name = next((name for name in _LAUNCHED if os.environ.get(name, "").isdecimal()), None)
    if name and world_size < int(os.environ[name]):
        raise ValueError(
            f"{os.environ[name]} ranks were asked for ({name}), but MPI has joined only "
            f"{world_size}, so each would train alone and overwrite the others. Use the mpiexec of "
            "the MPI that mpi4py loads, or srun --mpi=pmi2 for MPICH and --mpi=pmix for Open MPI"
        )


class Ranks(ProcessTeam, AbstractContextManager["Ranks"]):
    """Within the `with` block, an error on one rank is raised on all.

    There is one operation, in which every rank hears from every other. So a rank that fails need
    not know what the others are about to do: it takes part once more, with its error.
    Ctrl-C is such an error, and waits until the operation is over.
    """

    def __init__(self, comm: Any) -> None:
        from mpi4py.util import pkl5  # Sends arrays without copying them, and beyond 2 GB.

        if comm == world():
            check_ranks_joined(comm.Get_size())
        own, request = comm.Idup()  # Keeps our messages apart from the caller's.
        _wait_for(request.Test, _BEFORE_ARRIVAL)
        self._comm = pkl5.Intracomm(own)
        self._has_failed = False
        self.rank, self.size = comm.Get_rank(), comm.Get_size()

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        try:
            if error is None:
                self.gather(None)  # Another rank may yet fail.
            elif not self._has_failed:
                with holding_ctrl_c():
                    self._swap([_Failure(_portable(error))] * self.size)
        finally:
            self._comm.Free()

    @holding_ctrl_c()
    def swap(self, messages: Sequence[_T]) -> list[_T]:
        """Send `messages[r]` to each rank `r`, and return what each one sent here."""
        received = self._swap(messages)
        for rank, message in enumerate(received):
            if isinstance(message, _Failure):
                self._has_failed = True
                if self.rank == 0 and isinstance(message.error, Exception):
                    logger.error("rank %i failed", rank)
                raise message.error from RuntimeError(f"rank {rank} failed")
        return received

    def gather(self, value: _T) -> list[_T]:
        return self.swap([value] * self.size)

    def _swap(self, messages: Sequence[Any]) -> list[Any]:
        others = [(self.rank + step) % self.size for step in range(1, self.size)]
        received = list(messages)
        try:
            sends = [self._comm.isend(messages[rank], rank) for rank in others]
            for rank in reversed(others):
                request = _wait_for(partial(self._comm.improbe, rank), _BEFORE_ARRIVAL).irecv()
                received[rank] = _finish(request)
            for request in sends:
                _finish(request)
        except BaseException:  # With messages half sent, the ranks cannot agree on anything more.
            traceback.print_exc()
            sys.stderr.flush()
            self._comm.Abort(1)
        return received


def _finish(request: Any) -> Any:
    _wait_for(request.get_status, _DURING_TRANSFER)
    return request.wait()


def _wait_for(poll: Callable[[], Any], growth: float) -> Any:
    """MPI's own waits spin, which takes the core from a thread or rank that has work to do."""
    nap = _SHORTEST_NAP
    while not (result := poll()):
        sleep(nap)
        nap = min(growth * nap, _LONGEST_NAP)
    return result


def _portable(error: BaseException) -> BaseException:
    """The error, or a likeness of one that does not survive pickling."""
    with suppress(Exception):
        return pickle.loads(pickle.dumps(error))
    return RuntimeError(f"{type(error).__name__}: {error}")
