"""Builders for objects as an API server returns them."""

import json

HASH = "6d4cf56db6"


def node(name, cpu="2", ready="True", **labels):
    size = {"cpu": cpu, "memory": "8Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **labels}},
        "status": {"allocatable": size, "capacity": size, "conditions": [{"type": "Ready", "status": ready}]},
    }


def spec(cpu="500m", image="web:1", **container):
    return {"containers": [{"name": "main", "image": image, "resources": {"requests": {"cpu": cpu}}, **container}]}


def owner(kind, name):
    return [{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": f"uid-{name}", "controller": True}]


def pod(name, on=None, pod_spec=None, status=None, namespace="default", **metadata):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, "uid": f"uid-{name}", **metadata},
        "spec": (pod_spec or spec()) | ({"nodeName": on} if on else {}),
        "status": status or {"phase": "Running" if on else "Pending"},
    }


def workload(kind, name, pod_spec=None, status=None, **fields):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec or spec()}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "default"},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template, **fields},
    } | ({"status": status} if status else {})


def replica(deployment, suffix, on=None, pod_spec=None, status=None):
    labels = {"app": deployment, "pod-template-hash": HASH}
    owners = owner("ReplicaSet", f"{deployment}-{HASH}")
    return pod(f"{deployment}-{HASH}-{suffix}", on, pod_spec, status, labels=labels, ownerReferences=owners)


def listing(*items, kind="List"):
    return {"apiVersion": "v1", "kind": kind, "metadata": {}, "items": list(items)}


def write(path, *items):
    path.write_text(json.dumps(listing(*items), indent=2))
    return str(path)
