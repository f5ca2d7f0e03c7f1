"""The engine as a test's cluster. It settles after each write, so nothing is ever waited for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from podpath.engine.admission import chain, kubectl, resources
from podpath.engine.admission.policy.model import POLICIES
from podpath.engine.admission.request import Operation, Request
from podpath.engine.apiserver import api
from podpath.engine.apiserver.apply import merge_patch
from podpath.engine.loop.cluster import Cluster
from podpath.engine.operators.parts import operator_of
from podpath.engine.state.documents import DOCUMENTS
from podpath.engine.state.reason import Doubt, Refusal
from podpath.engine.state.removal import SOME_TIME, is_deleting, remove_object
from podpath.engine.state.store import Store
from podpath.kube.document import Document
from podpath.kube.objects import Key, Obj, deep_copy, dig, key_of, kind_of, with_value
from podpath.policytest.failures import Failure, Refused, Unsupported
from podpath.policytest.targets.reported.policy_engines import ENGINES
from podpath.policytest.targets.reported.reports import Reports
from podpath.policytest.targets.status import with_full_status
from podpath.policytest.targets.target import GENERATED, Address, Target, not_served

_NEVER_MADE = frozenset({"Event", "Endpoints", "EndpointSlice", "ControllerRevision"})
"""A real control plane makes these by itself. Finding none on the engine would prove nothing."""
_PROTECTIONS = ("kubernetes.io/pvc-protection", "kubernetes.io/pv-protection")


class EngineTarget(Target):
    """Works on a fork, so the cluster that it is given stays as it is."""

    name = "engine"

    def __init__(self, cluster: Cluster, api_versions: Iterable[str] = (), *, jobs_succeed: bool = False) -> None:
        """`api_versions` are those that the tests use, which a program's kubectl is to prefer."""
        self._api_versions, self._jobs_succeed = api_versions, jobs_succeed
        self._use(cluster.fork())
        self._reports.catch_up()
        self._pod_statuses: dict[str, Obj] = {}
        """What a test wrote to a pod's status, by uid. The engine's pods have no room for it."""
        self.minor = self._store.settings.version.minor
        self.release = f"v1.{self.minor}.0"

    def namespaced(self, api_version: str, kind: str) -> bool | None:
        self._start_engine_of(api_version)
        resource = resources.find(self._store, api_version, kind)
        return resource.namespaced if resource else None

    def get(self, address: Address) -> Obj | None:
        key = self._key(address)
        stored = api.get(self._store, key) or self._reports.made(key.kind).get(key)
        return self._as_served(stored, address.api_version) if stored else None

    def all(self, address: Address) -> list[Obj]:
        kind, namespace, _ = self._key(address)
        made = self._reports.made(kind)
        keys = self._store.pods if kind == "Pod" else {**made, **self._store.all(kind)}
        if kind in _NEVER_MADE and not keys:
            raise _needs_lab(f"the engine makes no {kind} objects")
        chosen = sorted(key for key in keys if namespace in ("", key.namespace))
        return [self._as_served(api.get(self._store, key) or made[key], address.api_version) for key in chosen]

    def events(self, address: Address, about: str) -> list[Obj]:
        return self.recorded_events(address.namespace) if self._reports.has_events_about(about) else self.all(address)

    def recorded_events(self, namespace: str) -> list[Obj]:
        """Those of the add-ons. Kubernetes' own are not among them."""
        return self._reports.events(namespace)

    def beyond_the_model(self, obj: Obj, tree: Obj) -> str | None:
        return self._reports.beyond_the_model(obj, tree)

    def create(self, obj: Obj, *, dry_run: bool = False) -> Obj:
        if dry_run:
            return self._scratch().create(obj)
        self._start_engine_of(obj["apiVersion"])
        with self._writing():
            kubectl.target(self._store, obj)
            key = create(self._store, obj)
            return self._written(key, obj["apiVersion"])

    def update(self, obj: Obj, *, dry_run: bool = False) -> Obj:
        if dry_run:
            return self._scratch().update(obj)
        with self._writing():
            key = self._stored(kubectl.target(self._store, obj))
            api.update(self._store, with_value(obj, ("metadata", "resourceVersion"), None), self._store.settings.user)
            written = self._written(key, obj["apiVersion"])
            if is_deleting(written) and not _finalizers(written) and key.kind != "Pod":
                remove_object(self._store, key)
            return written

    def patch(self, changes: Obj, subresource: str = "", *, dry_run: bool = False) -> None:
        if dry_run:
            self._scratch().patch(changes, subresource)
            return
        key = self._stored(self._key(Address.of(changes)))
        patched = merge_patch(api.get(self._store, key), changes)
        if not subresource:
            self.update(patched)
            return
        resource = resources.find(self._store, changes["apiVersion"], changes["kind"])
        if subresource != "status":
            raise _needs_lab(f"the engine has no `{subresource}` subresource")
        if resource and not resource.has_status:
            raise Refused(f'{resource.qualified} "{key.name}" not found', "NotFound")
        with self._writing():
            admitted = self._admit("UPDATE", key, patched, subresource)
            if key.kind == "Pod":
                uid = admitted["metadata"]["uid"]
                self._pod_statuses[uid] = self._pod_statuses.get(uid, {}) | (changes.get("status") or {})
            else:
                self._store.put(admitted)

    def delete(self, address: Address, propagation: str = "Background") -> None:
        key = self._stored(self._key(address))
        stored = api.get(self._store, key)
        if stored is None:
            return
        if propagation == "Orphan" and (self._store.owned[key] or self._store.pods_by_owner[key]):
            raise _needs_lab("the engine cannot orphan what an object owns")
        with self._writing():
            self._admit("DELETE", key, stored)
            if not _finalizers(stored):
                api.delete(self._store, key, self._store.settings.user)
            elif key.kind == "Pod":
                raise _needs_lab("the engine does not keep a deleted pod for its finalizers")
            else:
                self._store.put(with_value(stored, ("metadata", "deletionTimestamp"), SOME_TIME))

    def attempts(self, seconds: float) -> Iterator[None]:
        """Only the end of a job changes anything. If no end helps, they are taken back, and the cause is told anew."""
        yield
        if seconds and self._jobs_succeed:
            before = self._cluster.fork()
            while self._reports.end_a_job():
                yield
            self._use(before)
            yield

    def sleep(self, seconds: float) -> None:
        """Time is logical, and all that takes time has happened."""

    def unused_namespace(self) -> str:
        return f"{GENERATED}1"

    @contextmanager
    def environment(self, home: Path) -> Iterator[dict[str, str]]:
        from podpath.policytest.targets.served.program import serving

        for name in ENGINES:
            self._cluster.start_addon(name)
        with serving(self, self._store, self._api_versions, home) as variables:
            yield variables

    def _use(self, cluster: Cluster) -> None:
        self._cluster, self._store, self._reports = cluster, cluster.store, Reports(cluster)
        if any(map(cluster.store.settings.addons.runs, ("kueue", "spark"))):
            from podpath.policytest.targets.reported.batch import BatchReports

            self._reports = BatchReports(cluster, self._jobs_succeed)

    def _start_engine_of(self, api_version: str) -> None:
        for name, ending in ENGINES.items():
            if f"{ending}/" in api_version:
                self._cluster.start_addon(name)

    def _stored(self, key: Key) -> Key:
        if self._store.get(key) is None and key in self._reports.made(key.kind):
            raise Unsupported(f"a {key.bare_kind} that a controller made can be read, and not changed or deleted")
        return key

    def _scratch(self) -> "EngineTarget":
        """A dry run is a write to a copy, which policies cannot tell from any other write."""
        if any("dryRun" in repr(policy["spec"]) for kind in POLICIES for policy in self._store.all(kind).values()):
            raise _needs_lab("a policy reads `request.dryRun`, which the engine never sets")
        return EngineTarget(self._cluster)

    def _key(self, address: Address) -> Key:
        namespaced = self.namespaced(address.api_version, address.kind)
        if namespaced is None:
            raise Failure(not_served(address))
        kind = kind_of({"apiVersion": address.api_version, "kind": address.kind})
        return Key(kind, address.namespace if namespaced else "", address.name)

    def _as_served(self, stored: Obj, api_version: str) -> Obj:
        obj = self._reports.completed(with_full_status(self._store, stored), api_version)
        if written := self._pod_statuses.get(dig(obj, "metadata", "uid")):
            obj = merge_patch(obj, {"status": written})
        metadata = {"creationTimestamp": SOME_TIME, "resourceVersion": "1", **obj["metadata"]}
        return {**obj, "apiVersion": api_version, "metadata": metadata}

    def _admit(self, operation: Operation, key: Key, obj: Obj, subresource: str = "") -> Obj:
        store = self._store
        request = Request(store, operation, key, deep_copy(obj), store.settings.user, api.get(store, key), subresource)
        chain.prepare(request)
        _refuse_to_guess(request.doubts)
        return request.obj

    def _written(self, key: Key, api_version: str) -> Obj:
        _refuse_to_guess(self._store.read(api.REMARKS).get(key, api.Remarks()).doubts)
        return self._as_served(api.get(self._store, key) or {}, api_version)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise Refused(refusal.message, refusal.status) from None
        self._cluster.settle()
        self._reports.catch_up()
        for namespace in self._store.census.groups():
            _refuse_to_guess(doubt for shape in self._store.census[namespace] for doubt in shape.doubts)


def create(store: Store, obj: Obj) -> Key:
    """An operator finds the templates of its resource in the document."""
    key = api.create(store, obj, store.settings.user)
    if operator_of(store, key.kind):
        store.set(DOCUMENTS, key, Document(obj))
    return key


def _finalizers(obj: Obj) -> list[str]:
    names = dig(obj, "metadata", "finalizers") or ()
    return [name for name in names if name not in _PROTECTIONS and key_of(obj).kind != resources.DEFINITION]


def _refuse_to_guess(doubts: Iterable[Doubt]) -> None:
    for doubt in doubts:
        raise _needs_lab(f"the engine cannot decide this request: {doubt.text}")


def _needs_lab(cause: str) -> Unsupported:
    return Unsupported(f"{cause}; run it with --lab")
