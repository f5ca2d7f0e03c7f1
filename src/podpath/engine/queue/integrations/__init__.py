"""The kinds that Kueue can queue: how each asks for quota, and how it is started and stopped."""

from podpath.engine.operators.known import KINDS
from podpath.engine.queue import names
from podpath.engine.queue.integrations import groups, job, operated, pod, stateful_set
from podpath.engine.queue.integrations.integration import Integration

INTEGRATIONS: dict[str, Integration] = {
    "Job": job.INTEGRATION,
    "Pod": pod.INTEGRATION,
    "StatefulSet": stateful_set.INTEGRATION,
    names.WORKLOAD: groups.INTEGRATION,
    **dict.fromkeys(KINDS, operated.INTEGRATION),
}
