"""Small objects for admission's tests."""

PSA = "pod-security.kubernetes.io/"


def thing(api_version, kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def container(name="app", **fields):
    return {"name": name, "image": "app:1", **fields}


def pod(name="web", namespace=None, resources=None, **spec):
    return thing("v1", "Pod", name, namespace, spec={"containers": [container(resources=resources)], **spec})


def deployment(name="web", namespace=None, **pod_spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container()], **pod_spec}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return thing("apps/v1", "Deployment", name, namespace, spec=spec)


def namespace(name="team", **pod_security):
    return thing("v1", "Namespace", name, labels={PSA + mode: level for mode, level in pod_security.items()})


def limit_range(**container_item):
    return thing("v1", "LimitRange", "sizes", spec={"limits": [{"type": "Container", **container_item}]})


def quota(hard):
    return thing("v1", "ResourceQuota", "compute", spec={"hard": hard})


def claim(size="1Gi", **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec}
    return thing("v1", "PersistentVolumeClaim", "data", spec=spec)


def webhooks(kind="Validating", name="check.example.org", service="checker", **fields):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    config = {"service": {"name": service, "namespace": "default"}}
    webhook = {"name": name, "rules": [rule], "clientConfig": config, "sideEffects": "None", **fields}
    return thing("admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", "hooks", webhooks=[webhook])
