"""Workers on a Dask cluster. Data goes to them with the tasks, so they need no shared disk.

Dask only carries each task to the worker that the engine chose. All talk with it happens on one
thread, so that nothing on the network can keep the engine from stopping.
"""

import asyncio
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from prepablate_engine.extras import import_extra
from prepablate_engine.runner import cluster_worker
from prepablate_engine.runner.executor import Lost
from prepablate_engine.runner.tasks import Failure, Reply, Task
from prepablate_engine.wording import counted
from prepablate_store.errors import SettingError, UserError, mention

CONNECT_SECONDS = 10
SILENCE_SECONDS = 120
"""A scheduler that does not answer for this long is taken for dead."""
ANSWER_SECONDS = 20
ROLL_CALL_SECONDS = 0.25
CLOSE_SECONDS = 1.0


class ClusterExecutor:
    memory: int | None = None
    compiling = False

    def __init__(self, address: str, tell: Callable[[str], None]) -> None:
        self._distributed = import_extra("distributed", "cluster", mention("scheduler"))
        self._address = address
        self._tell = tell
        self._objections: dict[str, str] = {}
        """By address, why a worker gets no work. It is empty for one that was accepted."""
        self._told_of_refusals: set[str] = set()
        self._hopeful_at = time.monotonic()
        self._addresses: dict[str, str] = {}
        """Of the live workers, by name. It is replaced and never changed, for the other thread."""
        self._running: dict[str, asyncio.Task[None]] = {}
        self._replies: SimpleQueue[tuple[str, Reply]] = SimpleQueue()
        self._client: Any = None
        self._failure: Exception | None = None
        self._told_of_workers: bool | None = None
        self._connected = threading.Event()
        self._loop = asyncio.new_event_loop()
        self._session = self._loop.create_task(self._attend())
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._thread.start()
        self._connected.wait()
        if self._failure:
            cause = str(self._failure) or "it does not answer"
            raise SettingError("scheduler", f"no Dask scheduler is at {address}: {cause}")

    def workers(self) -> Sequence[str]:
        return list(self._addresses)

    def submit(self, worker: str, task: Task) -> None:
        self._loop.call_soon_threadsafe(self._start, worker, cloudpickle.dumps(task))

    def wait(self, seconds: float) -> list[tuple[str, Reply]]:
        if self._failure:
            raise UserError(
                f"The Dask scheduler at {self._address} is gone. The fits so far are safe: resume "
                f"with a new {mention('scheduler')}, or without one."
            )
        self._require_an_acceptable_worker()
        self._tell_of_workers()
        try:
            first = self._replies.get(timeout=seconds)
        except Empty:
            return []
        return [first, *(self._replies.get() for _ in range(self._replies.qsize()))]

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._session.cancel)
        self._thread.join(CLOSE_SECONDS)
        if not self._thread.is_alive():
            self._loop.close()

    def _require_an_acceptable_worker(self) -> None:
        """Workers join one by one, so a good one has a little time to follow a wrong one."""
        objections = dict(self._objections)
        if not objections or not all(objections.values()):
            self._hopeful_at = time.monotonic()
        elif time.monotonic() - self._hopeful_at > CONNECT_SECONDS:
            raise UserError(
                f"Every worker of the Dask scheduler at {self._address} is refused: "
                f"{min(objections.values())}. Install the engine's versions there, and resume."
            )

    def _tell_of_workers(self) -> None:
        for address, why in dict(self._objections).items():
            if why and address not in self._told_of_refusals:
                self._told_of_refusals.add(address)
                self._tell(f"The Dask worker at {address} gets no work: {why}.")
        count = len(self._addresses)
        if self._told_of_workers != bool(count):
            self._told_of_workers = bool(count)
            self._tell(
                f"Fitting on the Dask cluster at {self._address}: {counted(count, 'worker')} now."
                if count
                else f"The Dask scheduler at {self._address} has no usable worker. Waiting for one."
            )

    def _run_loop(self) -> None:
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._session)

    async def _attend(self) -> None:
        """Stay connected, and keep track of who is there."""
        place = "scheduler_file" if self._address.endswith(".json") else "address"
        try:
            self._client = self._distributed.Client(
                **{place: self._address},
                asynchronous=True,
                set_as_default=False,
                timeout=CONNECT_SECONDS,
            )
            await asyncio.wait_for(self._client, CONNECT_SECONDS + 1)
            while True:
                await asyncio.wait_for(self._call_the_roll(), SILENCE_SECONDS)
                self._connected.set()
                await asyncio.sleep(ROLL_CALL_SECONDS)
        except Exception as error:
            self._failure = error
        finally:
            self._connected.set()
            await self._leave()

    async def _call_the_roll(self) -> None:
        present = set(await self._client.nthreads())
        # Dask pauses a worker that is short of memory, and holds its tasks back for good.
        unpaused = set(await self._client.scheduler.ncores_running())
        await asyncio.gather(*map(self._vet, unpaused - self._objections.keys()))
        self._objections = {at: why for at, why in self._objections.items() if at in present}
        staying = {
            name: at
            for name, at in self._addresses.items()
            if at in unpaused or (at in present and await self._stays_though_paused(name, at))
        }
        accepted = {at for at in unpaused if self._objections.get(at) == ""}
        joining = {uuid.uuid4().hex: at for at in sorted(accepted - set(staying.values()))}
        self._addresses = staying | joining
        for name in self._running.keys() - staying.keys():
            self._running.pop(name).cancel()
            self._replies.put((name, Lost("left the cluster, or was paused for want of memory")))

    async def _vet(self, address: str) -> None:
        theirs = await self._ask(address, cluster_worker.versions)
        if isinstance(theirs, dict):
            self._objections[address] = "; ".join(
                f"it has {library} {theirs.get(library)}, and the engine {ours}"
                for library, ours in (await cluster_worker.versions()).items()
                if theirs.get(library) != ours
            )
        elif isinstance(theirs, Exception) and not isinstance(theirs, OSError):
            self._objections[address] = f"it lacks this version of prepablate ({theirs})"

    async def _stays_though_paused(self, name: str, address: str) -> bool:
        """A fit that has begun goes on in a paused worker, and is worth waiting for."""
        if name in self._running:
            if await self._ask(address, cluster_worker.is_fitting, name):
                return True
            # The reply to a fit that has just ended may be on its way.
            await asyncio.sleep(ROLL_CALL_SECONDS)
        await self._ask(address, cluster_worker.forget, [name])
        return False

    async def _ask(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` on a worker, even a paused one. An error is returned, and not raised."""
        try:
            call = self._client.run(function, *arguments, workers=[address])
            return (await asyncio.wait_for(call, ANSWER_SECONDS))[address]
        except Exception as error:
            return error

    def _start(self, worker: str, packed_task: bytes) -> None:
        self._running[worker] = self._loop.create_task(self._perform(worker, packed_task))

    async def _perform(self, worker: str, packed_task: bytes) -> None:
        if worker not in self._addresses:
            # The next roll call answers for it.
            return
        try:
            reply = await self._send(worker, packed_task)
        except (self._distributed.KilledWorker, self._distributed.CancelledError, OSError):
            reply = Lost("died")
        except Exception as error:
            reply = Failure(f"on a Dask worker, {type(error).__name__}: {error}")
        del self._running[worker]
        self._replies.put((worker, reply))

    async def _send(self, worker: str, packed_task: bytes) -> Reply:
        with warnings.catch_warnings():
            # A run's data goes once to each of its workers, which is no waste.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(
                cluster_worker.perform,
                worker,
                packed_task,
                key=f"prepablate-{uuid.uuid4().hex}",
                workers=[self._addresses[worker]],
            )
        try:
            return await future
        finally:
            future.release()

    async def _leave(self) -> None:
        for task in self._running.values():
            task.cancel()
        if not self._client:
            return
        if not self._failure:
            with suppress(OSError, TimeoutError):
                names, addresses = list(self._addresses), list(self._addresses.values())
                goodbye = self._client.run(
                    cluster_worker.forget, names, workers=addresses, on_error="ignore"
                )
                await asyncio.wait_for(goodbye, CLOSE_SECONDS / 2)
        await self._client.close()
