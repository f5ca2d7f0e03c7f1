"""From each Workload that is not admitted to its cause: a broken set-up, something it can never get, or its turn."""

from collections.abc import Iterator

from podpath.diagnose.cause import Cause
from podpath.diagnose.causes.batch import never, setup, turns
from podpath.diagnose.causes.batch.applicant import Applicant
from podpath.diagnose.queue_rows import known_as
from podpath.diagnose.scene import Scene
from podpath.engine.controllers.controller import World
from podpath.engine.queue.standing import Standings
from podpath.engine.queue.workload import UNQUEUED
from podpath.kube.objects import Key


def find(scene: Scene, only: frozenset[Key] | None) -> Iterator[Cause]:
    store = scene.store
    left = set(scene.held_by_kueue) if only is None else scene.held_by_kueue.intersection(only)
    if not left:
        return
    for key, (submission, reason) in store.read(UNQUEUED).items():
        if (owner := known_as(store, key)) in left:
            yield setup.CAUSES[reason.code](Applicant(scene, owner, submission), reason)
    standings = Standings(World(store, scene.cluster.scheduler))
    for key, standing in standings.waiting.items():
        if (owner := known_as(store, key)) not in left or not standing.reasons:
            continue
        left.remove(owner)
        applicant = Applicant(scene, owner, standing.workload.submission, standing.workload.message)
        if standing.reasons[0].code in setup.CAUSES:
            yield setup.CAUSES[standing.reasons[0].code](applicant, standing.reasons[0])
        elif standing.queue and (obstacles := standings.obstacles(standing)):
            yield never.explain(applicant, standing.queue, standings.snapshot.accounts[standing.queue.key], obstacles)
        else:
            yield turns.explain(applicant, standings, standing)
