"""Create, status and delete, each safe to repeat and to interrupt. All that they know is on disk or in Slurm."""

import asyncio
import logging
import time
from collections.abc import Sequence
from weakref import WeakValueDictionary

from podpath.node.protocol import CreateRequest, PodReport
from podpath.node.slurm import commands
from podpath.node.slurm.commands import Job, Unavailable
from podpath.node.slurm.folder import TRASH_PREFIX, JobFolder, remove_tree
from podpath.node.slurm.pod import Pod
from podpath.node.slurm.report import FORGOTTEN, current_job, pod_report
from podpath.node.slurm.site import Rejected, Site

_CANCEL_SECONDS = 60

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, site: Site, sbatch_lock: int) -> None:
        self._site = site
        self._sbatch_lock = sbatch_lock
        self._locks: WeakValueDictionary[JobFolder, asyncio.Lock] = WeakValueDictionary()

    async def create(self, request: CreateRequest, pod: Pod) -> str:
        """The id of the pod's one job."""
        folder = self._folder(pod)
        async with self._lock(folder):
            if folder.read("deleted"):
                raise Rejected("this pod has been deleted")
            if not folder.prepared:
                await asyncio.to_thread(folder.prepare, self._site, request, pod)
            elif not folder.job_id and (found := (await commands.queue()).get(folder.job_name)):
                folder.write("job-id", found[0].id)
            if folder.job_id:
                return folder.job_id
            try:
                await commands.submit(folder, self._sbatch_lock)
            except Rejected:
                await asyncio.to_thread(folder.remove)
                raise
            log.info("%s/%s is job %s", pod.metadata.namespace, pod.metadata.name, folder.job_id)
            return folder.job_id

    async def reports(self, pods: Sequence[Pod]) -> list[PodReport]:
        """One `squeue` serves them all. It is asked between two looks at the folders, which rules out two races:
        a job submitted after it would seem forgotten, and an exit code written before it would seem missing."""
        folders = [self._folder(pod) for pod in pods]
        ended = await asyncio.to_thread(lambda: {folder for folder in folders if folder.read("ended")})
        submitted = await asyncio.to_thread(lambda: {folder for folder in folders if folder.job_id})
        queue = await commands.queue() if set(folders) - ended else {}

        def report(pod: Pod, folder: JobFolder) -> PodReport:
            job = current_job(folder, queue.get(folder.job_name, []))
            if job and job.state == FORGOTTEN and folder not in submitted:
                job = Job(job.id, "PENDING", "None")
            # Slurm may yet list a job that it seemed to have forgotten, say after a controller's restart.
            if job and not job.active and folder not in ended:
                _remember(folder, job)
            return pod_report(pod, folder, job)

        return await asyncio.to_thread(lambda: list(map(report, pods, folders)))

    async def delete(self, pod: Pod) -> None:
        await self._delete(self._folder(pod))

    async def sweep(self) -> None:
        """Finishes deletions that a crash or an outage cut short, for callers that do not ask twice."""
        for path in await asyncio.to_thread(lambda: list(self._site.data.iterdir())):
            folder = JobFolder(path.with_name(path.name.removeprefix(TRASH_PREFIX)))
            try:
                if path != folder.path:
                    async with self._lock(folder):
                        await asyncio.to_thread(remove_tree, path)
                elif (path / "deleted").exists():
                    await self._delete(folder)
            except (Unavailable, OSError) as error:
                log.warning("cannot remove %s yet: %s", path, error)

    async def _delete(self, folder: JobFolder) -> None:
        async with self._lock(folder):
            if existed := folder.path.exists():
                folder.write("deleted", "yes")
            if not folder.read("ended"):
                await _cancel(folder.job_name)
            await asyncio.to_thread(folder.remove)
            if existed:
                log.info("%s is deleted", folder.job_name)

    def _folder(self, pod: Pod) -> JobFolder:
        return JobFolder.of(self._site, pod.metadata.namespace, pod.metadata.uid)

    def _lock(self, folder: JobFolder) -> asyncio.Lock:
        return self._locks.setdefault(folder, asyncio.Lock())


def _remember(folder: JobFolder, job: Job) -> None:
    try:
        if not folder.job_id:
            folder.write("job-id", job.id)
        folder.write("ended", job.state)
    except OSError as error:  # deleted meanwhile, or the disk is full; the next request tries again
        log.debug("cannot note the end of job %s: %s", job.id, error)


async def _cancel(name: str) -> None:
    """Returns once the job's processes are gone, so that nothing writes into the folder while it is removed."""
    deadline, pause = time.monotonic() + _CANCEL_SECONDS, 0.1
    await commands.cancel(name)
    while any(job.active for job in (await commands.queue()).get(name, [])):
        if time.monotonic() > deadline:
            raise Unavailable("Slurm is still ending the job")
        await asyncio.sleep(pause := min(pause * 2, 2))
