"""Starts etcd, kube-apiserver, kube-controller-manager and kube-scheduler, with the flags that suit a lab."""

import json
import secrets
import socket
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from podpath.kube.kinds import PREVIEWS
from podpath.kube.objects import Obj
from podpath.kube.version import KubeVersion
from podpath.lab.client import Client
from podpath.lab.credentials import kubeconfig_text, signing_key
from podpath.lab.processes import LabError, Processes

ETCD_SOCKET = "unix://etcd.sock:0"
"""A socket in the private folder: etcd asks for no password, so a port would let any local user in."""

ETCD_FLAGS = (
    "--data-dir=etcd",
    f"--listen-client-urls={ETCD_SOCKET}",
    f"--advertise-client-urls={ETCD_SOCKET}",
    "--listen-peer-urls=unix://peer.sock:0",
    "--initial-advertise-peer-urls=unix://peer.sock:0",
    "--initial-cluster=default=unix://peer.sock:0",
    "--election-timeout=500",
    "--unsafe-no-fsync",
)
API_SERVER_FLAGS = (
    f"--etcd-servers={ETCD_SOCKET}",
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--cert-dir=.",
    "--token-auth-file=tokens",
    "--anonymous-auth=false",
    "--authorization-mode=Node,RBAC",
    "--service-account-key-file=signing.key",
    "--service-account-signing-key-file=signing.key",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--allow-privileged",
    "--enable-priority-and-fairness=false",
    "--disable-admission-plugins=TaintNodesByCondition",  # no kubelet would lift the not-ready taint
    "--kubelet-preferred-address-types=InternalIP",
    "--profiling=false",
)
ADMISSION_PLUGINS = (
    *("NamespaceLifecycle", "ServiceAccount", "Priority", "RuntimeClass", "LimitRanger", "ResourceQuota"),
    *("PodSecurity", "ValidatingAdmissionPolicy", "DefaultStorageClass", "DefaultTolerationSeconds"),
    "MutatingAdmissionPolicy",
)
CONTROLLER_FLAGS = (
    "--kubeconfig=kubeconfig",
    "--leader-elect=false",
    "--secure-port=0",
    "--root-ca-file=apiserver.crt",
    "--pvclaimbinder-sync-period=250ms",
    "--kube-api-qps=2000",
    "--kube-api-burst=4000",
    "--controllers=*,-node-lifecycle-controller",  # it would evict the pods of nodes that send no heartbeat
)
SCHEDULER_FLAGS = ("--config=scheduler.json", "--secure-port=0", "-v=3")
SCHEDULER_READY = "Handlers synced"
_DEFAULT_ACCOUNT = "/api/v1/namespaces/default/serviceaccounts/default"
"""A controller makes it when it is missing, which shows that the controllers are at work."""


def gate_flags(version: KubeVersion) -> dict[str, list[str]]:
    """The flags that set a version's feature gates, and serve the APIs that come with them."""
    if not version.gates:
        return {}
    gates = "--feature-gates=" + ",".join(f"{name}={str(on).lower()}" for name, on in version.gates)
    flags = {name: [gates] for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler")}
    apis = {api for (api, _), gate in PREVIEWS.items() if (gate, True) in version.gates}
    if version.minor < 35 and version.has("DRADeviceTaints"):
        apis.add("resource.k8s.io/v1alpha3")  # that scheduler does not start without DeviceTaintRules
    flags["kube-apiserver"] += [f"--runtime-config={api}=true" for api in sorted(apis)]
    return flags


class ControlPlane:
    """`flags` adds to a program's flags, by the program's name."""

    def __init__(self, processes: Processes, programs: Mapping[str, Path], flags: Mapping[str, Sequence[str]]) -> None:
        self._processes = processes
        self._programs = programs
        self._flags = flags
        self.token = secrets.token_urlsafe(32)
        self.certificate = processes.home / "apiserver.crt"
        self.profiles: Sequence[Obj] = ()
        self.port = 0
        self.scheduler_kubeconfig = "kubeconfig"
        """The file in the lab's folder that the next scheduler connects with."""
        self._score_flags: tuple[str, ...] = ()

    @property
    def server(self) -> str:
        return f"https://127.0.0.1:{self.port}"

    @property
    def scheduler_names(self) -> set[str]:
        return set(map(_name_of, self.profiles or [{}]))

    def start(self) -> Client:
        processes = self._processes
        processes.write("tokens", f'{self.token},admin,admin,"system:masters"\n')
        processes.write("signing.key", signing_key())
        self._start("etcd", ETCD_FLAGS)
        processes.wait_until("etcd", (processes.home / ETCD_SOCKET.removeprefix("unix://")).exists)
        api = self._start_api_server()
        processes.write("kubeconfig", kubeconfig_text(self.server, self.certificate, self.token))
        self._start_controllers()
        self._wait_for_controllers(api)
        return api

    @contextmanager
    def api_server_down(self) -> Iterator[None]:
        """An outage, after which the server returns at the same address, with new controllers and a new scheduler.

        The old ones would act on stale caches while their watches came back one by one. A Job whose new pod is first
        seen terminating then gets no other for five minutes.
        """
        self._stop_all_but_etcd()
        try:
            yield
        finally:
            self._run_api_server()
            with closing(Client(self.port, self.certificate, self.token)) as api:
                api.delete(_DEFAULT_ACCOUNT)
                self._start_controllers()
                self._wait_for_controllers(api)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Only the API server runs, and it stores what it is sent without admission."""
        self._stop_all_but_etcd()
        self._run_api_server(f"--disable-admission-plugins={','.join(ADMISSION_PLUGINS)}")
        yield
        self._processes.stop("kube-apiserver")
        self._run_api_server()
        self._start_controllers()

    def add_profiles(self, added: Sequence[Obj]) -> None:
        """A profile replaces that of the same name, and the default one stays unless it is replaced."""
        by_name = {_name_of(each): {**each, "schedulerName": _name_of(each)} for each in ({}, *self.profiles, *added)}
        self.start_scheduler(list(by_name.values()))

    def log_scores(self) -> None:
        """From now on the scheduler logs each node's score, which is too slow for a large cluster."""
        if not self._score_flags:
            self._score_flags = ("--vmodule=schedule_one=10",)
            self.start_scheduler(self.profiles)

    def stop_scheduler(self) -> None:
        self._processes.stop("kube-scheduler")

    def start_scheduler(self, profiles: Sequence[Obj]) -> None:
        """Replaces the scheduler. No profiles means the default one."""
        self.stop_scheduler()
        self.profiles = profiles
        configuration = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False},
            "podInitialBackoffSeconds": 1,
            "podMaxBackoffSeconds": 1,
            "clientConnection": {"kubeconfig": self.scheduler_kubeconfig, "qps": 5000, "burst": 5000},
            "profiles": list(profiles),
        }
        self._processes.write("scheduler.json", json.dumps(configuration))
        processes, since = self._processes, self._processes.log_end("kube-scheduler")
        self._start("kube-scheduler", (*SCHEDULER_FLAGS, *self._score_flags))
        processes.wait_until("the scheduler", lambda: SCHEDULER_READY in processes.log("kube-scheduler", since))

    def _start_controllers(self) -> None:
        self._start("kube-controller-manager", CONTROLLER_FLAGS)
        self.start_scheduler(self.profiles)

    def _wait_for_controllers(self, api: Client) -> None:
        self._processes.wait_until("the controllers", lambda: api.get(_DEFAULT_ACCOUNT))

    def _stop_all_but_etcd(self) -> None:
        for name in ("kube-scheduler", "kube-controller-manager", "kube-apiserver"):
            self._processes.stop(name)

    def _start(self, name: str, flags: Sequence[str]) -> None:
        self._processes.start(name, self._programs[name], [*flags, *self._flags.get(name, ())])

    def _start_api_server(self, attempts: int = 3) -> Client:
        self.port = _free_port()
        try:
            self._run_api_server()
        except LabError as error:
            if attempts == 1 or "address already in use" not in error.cause:
                raise
            return self._start_api_server(attempts - 1)  # someone took the port after we chose it
        return Client(self.port, self.certificate, self.token)

    def _run_api_server(self, *flags: str) -> None:
        self._start("kube-apiserver", (*API_SERVER_FLAGS, f"--secure-port={self.port}", *flags))
        self._processes.wait_until("the API server", self._is_ready)

    def _is_ready(self) -> bool:
        try:
            api = Client(self.port, self.certificate, self.token)
        except (FileNotFoundError, ssl.SSLError):  # the server has not written its certificate yet
            return False
        try:
            return api.get("/readyz") is not None and api.get("/api/v1/namespaces/default") is not None
        except LabError:
            return False
        finally:
            api.close()


def _name_of(profile: Obj) -> str:
    return str(profile.get("schedulerName") or "default-scheduler")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
