"""A SparkApplication is a driver pod, which once it runs asks for executor pods."""

import zlib
from collections.abc import Iterator

from msgspec import structs

from podpath.addons.spark.conf import AT, Conf, is_suspended, is_under_way, version_of
from podpath.addons.spark.mounts import add_mounts, claims_of
from podpath.addons.spark.sizing import sizing
from podpath.engine.admission.pod_defaults import fill
from podpath.engine.operators.plan import Plan, Role, Unworkable, embedded, typed
from podpath.engine.state.memo import per_object
from podpath.engine.state.reason import Doubt
from podpath.engine.volumes.claims import CLAIM
from podpath.kube import podspec
from podpath.kube.objects import Key, Obj, dig, key_of

_DYNAMIC = "spark.dynamicAllocation.enabled"
_INSTANCES = "spark.executor.instances"
_DEFAULT_EXECUTORS = 2
_LONGEST_ID = 46


@per_object
def plan(obj: Obj) -> Plan:
    conf = Conf.of(obj)
    if dig(obj, "spec", "deploymentMode") == "ClientMode":
        raise Unworkable(("spec", "deploymentMode"), "Client mode is not supported yet.")
    roles = [_driver(obj, conf)]
    if _has_executor_pods(conf):
        count, setting = _executors(conf)
        roles.append(
            structs.replace(_role(obj, conf, "executor"), count=count, count_at=(*AT, setting), after="driver")
        )
    policy = dig(obj, "spec", "applicationTolerations", "restartConfig", "restartPolicy")
    elastic = Unworkable((*AT, _DYNAMIC), "an application with dynamic allocation cannot be queued in Kueue")
    claims = [each for role in roles for each in claims_of(conf, role.name, application_id(obj, conf))]
    shared = {each.name: each.spec for each in claims if each.spec and not each.per_pod}
    return Plan(
        tuple(roles),
        suspended=is_suspended(obj),
        under_way=is_under_way(obj),
        restarts=policy not in (None, "Never"),
        companions=(*_config_maps(obj), *(_claim(*each) for each in shared.items())),
        absent=tuple(Key(CLAIM, key_of(obj).namespace, each.name) for each in claims if each.is_absent),
        doubts=tuple(_doubts(obj, conf)),
        unqueueable=elastic.reason if conf.flag(_DYNAMIC) else None,
    )


def _has_executor_pods(conf: Conf) -> bool:
    """With a local master there are no executors. Those of a standalone cluster run inside its workers."""
    master = conf.text("spark.master") or ""
    in_driver = (conf.text("spark.kubernetes.driver.master") or master).startswith("local")
    return not (in_driver or master.startswith("spark://"))


def _executors(conf: Conf) -> tuple[int, str]:
    """How many it starts with, and the setting that says so. Dynamic allocation needs one for the first task."""
    if not conf.flag(_DYNAMIC):
        return conf.whole(_INSTANCES, _DEFAULT_EXECUTORS), _INSTANCES
    settings = ("spark.dynamicAllocation.initialExecutors", "spark.dynamicAllocation.minExecutors", _INSTANCES)
    setting = max(settings, key=lambda name: conf.whole(name, 0))
    return max(conf.whole(setting, 0), 1), setting


def _driver(obj: Obj, conf: Conf) -> Role:
    role = _role(obj, conf, "driver")
    metadata = role.template["metadata"]
    del metadata["generateName"]
    metadata["name"] = conf.text("spark.kubernetes.driver.pod.name") or f"{application_id(obj, conf)}-driver"
    for _, container in podspec.containers(role.template["spec"]):
        fill(container, "securityContext", allowPrivilegeEscalation=False)
    return structs.replace(role, vital=True)


def _role(obj: Obj, conf: Conf, role: str) -> Role:
    """Spark starts from the pod template, and overrides what its own settings decide."""
    written_at, own = ("spec", f"{role}Spec", "podTemplateSpec"), f"spark.kubernetes.{role}."
    template = embedded(obj, "v1", "PodTemplate", template=written_at)["template"]
    spec, size = fill(template, "spec"), sizing(conf, role, _language(obj))
    container = _main_container(spec, conf.text(f"{own}podTemplateContainerName"))
    container.update(name=container.get("name") or f"spark-kubernetes-{role}", image=_image(obj, conf, role))
    fill(container, "resources", "requests").update(size.requests)
    fill(container, "resources", "limits").update(size.limits)
    identity = application_id(obj, conf)
    add_mounts(conf, role, identity, spec, container)
    spec["restartPolicy"] = "Never"
    fill(spec, "nodeSelector").update(conf.under("spark.kubernetes.node.selector.", f"{own}node.selector."))
    if scheduler := conf.text(f"{own}scheduler.name", "spark.kubernetes.scheduler.name"):
        spec["schedulerName"] = scheduler
    account = conf.text(*(f"spark.kubernetes.authenticate.{each}.serviceAccountName" for each in (role, "driver")))
    if account and (role == "driver" or not spec.get("serviceAccountName")):
        spec["serviceAccountName"] = account
    for name in filter(None, (conf.text("spark.kubernetes.container.image.pullSecrets") or "").split(",")):
        spec.setdefault("imagePullSecrets", []).append({"name": name.strip()})
    labels = {"spark-role": role, "spark-app-selector": identity, "spark.operator/spark-app-name": key_of(obj).name}
    fill(template, "metadata", "labels").update(conf.under(f"{own}label.") | labels)
    fill(template, "metadata", "annotations").update(conf.under(f"{own}annotation."))
    template["metadata"].update(name=None, generateName=f"{identity}-exec-")
    return Role(role, 1, template, written_at, dials=size.dials)


def _main_container(spec: Obj, name: str | None) -> Obj:
    containers = spec["containers"] = spec.get("containers") or [{}]
    main: Obj = next((each for each in containers if name and each.get("name") == name), containers[0])
    return main


def _image(obj: Obj, conf: Conf, role: str) -> str:
    image = conf.text(f"spark.kubernetes.{role}.container.image", "spark.kubernetes.container.image")
    if not image:
        raise Unworkable((*AT, "spark.kubernetes.container.image"), f"Must specify the {role} container image")
    return image.replace("{{SPARK_VERSION}}", version_of(obj))


def _language(obj: Obj) -> str:
    if dig(obj, "spec", "jars"):
        return "java"
    return "python" if dig(obj, "spec", "pyFiles") else "r" if dig(obj, "spec", "sparkRFiles") else "java"


def application_id(obj: Obj, conf: Conf) -> str:
    """Of the first attempt. A long name gives way to a hash."""
    first = f"{key_of(obj).name}-0"
    shortened = first if len(first) <= _LONGEST_ID else f"{first[:9]}-{zlib.crc32(first.encode()):036x}"
    return conf.text("spark.app.id") or shortened


def _config_maps(obj: Obj) -> Iterator[Obj]:
    at = ("spec", "configMapSpecs")
    for index in range(len(typed(obj, at, list) or ())):
        name, data = typed(obj, (*at, index, "name"), str), typed(obj, (*at, index, "data"), dict)
        yield {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name or ""}, "data": data or {}}


def _claim(name: str, spec: Obj) -> Obj:
    return {"apiVersion": "v1", "kind": CLAIM, "metadata": {"name": name}, "spec": spec}


def _doubts(obj: Obj, conf: Conf) -> Iterator[Doubt]:
    key = key_of(obj)
    for role in ("driver", "executor"):
        steps, file = (f"spark.kubernetes.{role}.{name}" for name in ("pod.featureSteps", "podTemplateFile"))
        if conf.text(steps):
            yield Doubt("operator-unmodelled", f"{steps} runs code that may change the {role} pods", key)
        if conf.text(file) and not dig(obj, "spec", f"{role}Spec", "podTemplateSpec"):
            yield Doubt("operator-unmodelled", f"{file} names a pod template that podpath cannot read", key)
