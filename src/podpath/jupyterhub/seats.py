"""How many users of each profile fit, how many of those seats placeholders hold, and what runs out first."""

from typing import Any

from podpath.diagnose.scene import is_placeholder
from podpath.diagnose.whatif.room import Room, room_for_copies
from podpath.engine.scheduler.scheduler import PREEMPTED
from podpath.jupyterhub.colocation import USERNAME
from podpath.jupyterhub.servers import Result
from podpath.jupyterhub.spawning import Server
from podpath.jupyterhub.study import Group, Study
from podpath.kube.document import Document
from podpath.kube.objects import key_of, labels_of
from podpath.report import Answer
from podpath.sources.state import Progress

MOST = 10_000
_SEAT = "seat"


def seats(study: Study, progress: Progress) -> Answer:
    """Each profile is counted on its own, as if everyone chose it."""
    examples: dict[str, Group | None] = {group.profile: None for group in study.groups}
    examples |= {each.profile: each for each in reversed(study.with_result(Result.STARTS)) if not each.second}
    rows = tuple(
        (
            profile or "default",
            *(_count(study, group.example.server, progress) if group else (0, 0, "no server starts")),
        )
        for profile, group in examples.items()
    )
    return Answer(
        "seats", "Seats, if everyone takes one profile", ("profile", "seats", "on placeholders", "limit"), rows
    )


def _count(study: Study, server: Server, progress: Progress) -> tuple[int, int, str]:
    limit = study.spawned.server_limit
    room = room_for_copies(study.hub.scene.run, lambda number: _copy(server, number), limit or MOST, progress)
    unmet = "the hub's active_server_limit" if limit else "none: counting stops here"
    return room.count, _on_placeholders(room), room.shortage.what if room.shortage else unmet


def _on_placeholders(room: Room) -> int:
    """The scheduler evicts only once no free room is left, so every seat from the first eviction on was held."""
    evictions = room.scene.store.read(PREEMPTED).values()
    names = (each.by.key.name.split("-") for each in evictions if is_placeholder(each.victim))
    numbers = [int(name[1]) for name in names if name[0] == _SEAT and name[1:] and name[1].isdecimal()]
    return max(0, room.count + 1 - min(numbers)) if numbers else 0


def _copy(server: Server, number: int) -> list[Document]:
    """The same server for another user, with objects and a username label of its own."""
    own = [*(key_of(obj).name for obj in server.objects), labels_of(server.pod).get(USERNAME)]
    names = {old: f"{_SEAT}-{number}-{index}" for index, old in enumerate(own) if old}

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return names.get(value, value) if isinstance(value, str) else value

    return [Document(renamed(obj)) for obj in server.objects]
