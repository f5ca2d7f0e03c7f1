"""Reports to render: one with something of everything, one whose every string is hostile, and a huge one."""

from dataclasses import fields, is_dataclass, replace

from podpath.report import (
    Answer,
    CreateErrorRow,
    Finding,
    Fix,
    Location,
    Need,
    NodeRow,
    NodeVerdict,
    PodRow,
    PreemptedRow,
    QueueRow,
    RefusedRow,
    Report,
)

GI = 2**30
NO_NODE = "0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient memory."
REFUSAL = 'Service "Web" is invalid: metadata.name: Invalid value: "Web": a DNS-1035 label must be lower case'
NO_ACCOUNT = 'pods "old-" is forbidden: serviceaccount "gone" not found'

TOO_BIG = Finding(
    code="insufficient-resources",
    severity="error",
    namespace="shop",
    workload="Deployment/api",
    summary="Deployment shop/api asks for more memory than any node has free",
    stage="scheduler",
    locations=(
        Location("app.yaml", 131, 21, "each pod asks for 12Gi", "            memory: 12Gi  # for the cache"),
        Location("app.yaml", 8, 13, "3 replicas", "  replicas: 3"),
        Location("nodes.yaml", 12, 13, "the nearest node, small-1, has 7Gi free", "    memory: 16Gi"),
    ),
    message=NO_NODE,
    notes=("Waiting will not help; adding a node like small-1 would.",),
    nodes=(
        NodeVerdict(("small-1", "small-2"), {"memory": "5Gi short"}),
        NodeVerdict(("gpu-1",), {"taint": "gpu=true:NoSchedule is not tolerated"}),
    ),
    also=("shop/Job/migrate",),
    fixes=(
        Fix("lower the memory request to 7Gi", True, "less memory for each pod", patch="requests:\n  memory: 7Gi\n"),
        Fix("delete the finished batch pod", False, "its logs are lost", command="kubectl delete pod -n shop batch"),
    ),
)
BAD_NAME = Finding(
    "invalid-object",
    "error",
    "shop",
    "Service/Web",
    "Service shop/Web is refused",
    "admission",
    (Location("app.yaml", 204, 9, "this name has a capital letter"),),
    message=REFUSAL,
)
WAITS = Finding("pod-gated", "warning", "ml", "Job/train", "Job ml/train waits its turn", "queue")
WEBHOOK = Finding("webhook", "unknown", "shop", "Pod/probe", "A webhook may change Pod shop/probe", "admission")
OLD = Finding(
    "missing-account",
    "error",
    "ops",
    "Deployment/old",
    "Deployment ops/old has no service account",
    "controller",
    message=NO_ACCOUNT,
    existing=True,
)
EVICTS = Finding(
    "preempts", "warning", "shop", "StatefulSet/db", "StatefulSet shop/db evicts a pod", "scheduler", accepted=True
)


def running(workload, count=1, namespace="shop", node="small-1"):
    name = workload.partition("/")[2]
    return tuple(PodRow(namespace, workload, f"{name}-{index}", "Running", node) for index in range(count))


def everything():
    return Report(
        pods=(
            *running("Deployment/web", 2),
            *running("StatefulSet/db", node="small-2"),
            *running("Deployment/api", 2),
            PodRow("shop", "Deployment/api", "api-2", "Unschedulable", None, "Unschedulable", NO_NODE),
            PodRow("shop", "Job/migrate", "migrate-0", "Unschedulable", None, "Unschedulable", NO_NODE),
            PodRow("shop", "Pod/probe", "probe", "Unknown", "small-2"),
        ),
        refused=(RefusedRow("app.yaml", "Service", "Web", REFUSAL, "shop"),),
        create_errors=(CreateErrorRow("ops", "Deployment/old", NO_ACCOUNT),),
        queue=(QueueRow("ml", "Job/train", False, message="insufficient unused quota for cpu"),),
        preempted=(PreemptedRow("ops", "Pod/filler", "filler", "shop/db-0"),),
        needs=(Need("Secret", "db-login", ("shop/StatefulSet/db",), "shop", "with the key password"),),
        findings=(WAITS, TOO_BIG, BAD_NAME, WEBHOOK, OLD, EVICTS),
        nodes=tuple(
            NodeRow(name, {"cpu": 4000, "memory": 16 * GI, "pods": 110}, {"cpu": cpu, "memory": used * GI, "pods": 3})
            for name, cpu, used in (("gpu-1", 0, 0), ("small-1", 3900, 9), ("small-2", 1500, 12))
        ),
        answers=(
            Answer(
                "moves", "Pods that move", ("pod", "to node", "restarts"), (("web-0", "small-2", True), ("db", None, 2))
            ),
        ),
        notices=("app.yaml has Helm hook annotations, which do nothing in a plain file",),
    )


def tainted(value, suffix):
    """`value` with `suffix` after every string that a user could have written."""
    if is_dataclass(value):
        free = [each.name for each in fields(value) if each.name not in ("severity", "fate", "stage")]
        return replace(value, **{name: tainted(getattr(value, name), suffix) for name in free})
    if isinstance(value, tuple):
        return tuple(tainted(each, suffix) for each in value)
    if isinstance(value, dict):
        return {tainted(key, suffix): tainted(each, suffix) for key, each in value.items()}
    return value + suffix if isinstance(value, str) else value


def huge(nodes=5000, workloads=1500, replicas=10, failing=200):
    names = tuple(f"node-{index}" for index in range(nodes))
    pods = [
        pod
        for index in range(workloads)
        for pod in running(f"Deployment/app-{index}", replicas, node=names[index % nodes])
    ]
    pods += [PodRow("shop", f"Job/big-{index}", f"big-{index}", "Unschedulable") for index in range(failing)]
    verdicts = (NodeVerdict(names[1:], {"memory": "5Gi short"}), NodeVerdict(names[:1], {"taint": "not tolerated"}))
    return Report(
        pods=tuple(pods),
        findings=tuple(
            replace(TOO_BIG, workload=f"Job/big-{index}", also=(), nodes=verdicts) for index in range(failing)
        ),
        nodes=tuple(
            NodeRow(name, {"cpu": 4000, "memory": 16 * GI}, {"cpu": index * 37 % 4000, "memory": index % 13 * GI})
            for index, name in enumerate(names)
        ),
    )
