"""Counting how many more fit, and naming what runs out."""

from podpath.diagnose.whatif.room import room_for_copies
from podpath.kube.document import Document
from tests.builders import claim, deployment, nodes, obj, pod, priority_class, run, storage_class


def seats(cluster, **options):
    def seat(number):
        return Document(claim(f"home-{number}")), Document(pod(f"user-{number}", claim=f"home-{number}", **options))

    return room_for_copies(run([storage_class(), *cluster]), seat, most=50)


def test_copies_fill_the_nodes():
    room = seats(nodes(3), cpu="500m", memory="3Gi")
    assert (room.count, room.shortage.what) == (6, "memory")
    assert "3 Insufficient memory" in room.shortage.message


def test_a_quota_on_a_copys_claim_runs_out_first():
    room = seats([*nodes(3), obj("ResourceQuota", "team", spec={"hard": {"requests.storage": "4Gi"}})], cpu="1")
    assert (room.count, room.shortage.what) == (4, "requests.storage of ResourceQuota default/team")


def test_counting_stops_at_the_most_that_was_asked_for():
    room = seats(nodes(1))
    assert (room.count, room.shortage) == (50, None)


def test_those_who_are_evicted_to_make_the_room_are_named():
    room = seats(
        [*nodes(1), priority_class("high", 9), deployment("batch", 2, cpu="1")], cpu="1", priorityClassName="high"
    )
    assert (room.count, [str(key) for key in room.evicted]) == (4, ["Deployment/batch"])
