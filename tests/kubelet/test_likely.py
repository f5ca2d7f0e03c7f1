"""The warnings about what will likely not start, and the healthy patterns that they leave alone."""

import json

import pytest

import podpath
from podpath.diagnose.causes import likely
from tests.builders import check, claim, node, obj, only_finding, pod, storage_class
from tests.kubelet.pods import app, check_fault, config_map, from_secret, http, mounting, ports, secret
from tests.programs import require

FILES = config_map(app_conf="x", run_sh="true")
PRIVATE = "r.example.org:5000/team/app:1"
LOGIN = {"imagePullSecrets": [{"name": "login"}]}
SHARED = {"persistentVolumeClaim": {"claimName": "data"}}
KEYS = {"secret": {"secretName": "keys", "defaultMode": 0o400}}
UNSAFE = {"securityContext": {"sysctls": [{"name": "net/core/somaxconn", "value": "1"}]}}


def login(registry, kind="kubernetes.io/dockerconfigjson"):
    return secret(kind=kind, _dockerconfigjson=json.dumps({"auths": {registry: {"auth": "eDp5"}}}).encode())


def pair(one, other):
    containers = [{"name": "a", "image": "a:1", **one}, {"name": "b", "image": "b:1", **other}]
    return app(spec={"containers": containers})


def initialised(*command, spec=None, **context):
    """An init container with the ConfigMap `files` at /c and an emptyDir at /d."""
    volumes = [{"name": "c", "configMap": {"name": "files"}}, {"name": "d", "emptyDir": {}}]
    mounts = [{"name": each, "mountPath": f"/{each}"} for each in "cd"]
    first = {"name": "i", "image": "i:1", "command": list(command), "volumeMounts": mounts, "securityContext": context}
    return app(FILES, spec={"initContainers": [first], "volumes": volumes})


def controller(**spec):
    rbac, rule = "rbac.authorization.k8s.io", {"apiGroups": [""], "resources": ["pods"], "verbs": ["watch"]}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "r"},
        "subjects": [{"kind": "ServiceAccount", "name": "a", "namespace": "default"}],
    }
    return app(
        obj("ServiceAccount", "a", automountServiceAccountToken=False),
        obj("ClusterRole", "r", f"{rbac}/v1", rules=[rule]),
        obj("ClusterRoleBinding", "r", f"{rbac}/v1", **binding),
        spec={"serviceAccountName": "a", **spec},
    )


NO_RIGHTS = {"capabilities": {"drop": ["ALL"]}}
DATABASE = obj("Service", "shop-db", spec={"ports": [{"port": 5432}]})
POD_IP = [{"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]
LABEL = [{"name": "TEAM", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['team']"}}}]
LIKELY = {
    "two registries": (app(image="docker.io/quay.io/a/b:1"), "image-name-doubled", "quay.io in", "write quay.io/a/b:1"),
    "three parts": (app(image="a/b/b:1"), "image-name-doubled", "more parts", "?its registry"),
    "/dev": (
        mounting("/dev", source={"hostPath": {"path": "/dev"}}, mount={"readOnly": True}),
        *("mount-misplaced", "termination-log", "terminationMessagePath"),
    ),
    "Docker": (
        mounting("/d", source={"hostPath": {"path": "/var/run/docker.sock", "type": "Socket"}}),
        *("host-unsuitable", "docker.sock", "?sidecar"),
    ),
    "low port": (
        [pod("web", hostNetwork=True, securityContext={"runAsUser": 5}, container={"ports": ports(web=80)})],
        *("host-unsuitable", "port 80", "?1024"),
    ),
    "no label": (
        mounting("/d", source={"emptyDir": {}}, mount={"subPathExpr": "$(TEAM)"}, env=LABEL),
        *("sub-path-empty", "missing value for TEAM", "?a value"),
    ),
    "chown": (
        initialised("sh", "-c", "chown 5 /d && ls", **NO_RIGHTS),
        "init-step-forbidden",
        "CHOWN",
        "add the capab",
    ),
    "chown as user": (
        initialised("chown", "-R", "5:5", "/d", runAsUser=7),
        "init-step-forbidden",
        "user 7",
        "?fsGroup",
    ),
    "chmod a key": (initialised("sh", "-ec", "chmod +x /c/a\nls"), "init-step-forbidden", "read-only", "?defaultMode"),
    "sysctl -w": (initialised("sysctl", "-w", "vm.a=1"), "init-step-forbidden", "privileged", "privileged"),
    "waits in vain": (
        [DATABASE, *initialised("sh", "-c", "until nc -z db 5432; do sleep 1; done")],
        *("init-container-never-ends", "the Service is shop-db", "?wait for shop-db"),
    ),
    "shell's variable": (app(args=["--bind=${IP}:80"], env=POD_IP), "command-malformed", "$IP", "write $(IP)"),
    "option and value": (app(args=["--a=1", "--log debug"]), "command-malformed", "--log", "join them"),
    "operator": (app(command=["make", "&&", "run"]), "command-malformed", "&&", "?sh -c"),
    "several lines": (
        app(command=["sh", "-c"], args=["cd /a", "run it"]),
        "command-malformed",
        "only the first",
        "?join",
    ),
    "no such file": (
        mounting("/c", FILES, args=["--config=/c/apps.conf"]),
        "file-not-mounted",
        "apps.conf",
        "/c/app.conf",
    ),
    "no token": (controller(), "token-not-mounted", "no service account token", "to true"),
    "scheme": (app(ports=ports(https=8443), readinessProbe=http(8443)), "probe-scheme", "plain HTTP", "HTTPS"),
    "heap": (
        app(env=[{"name": "JAVA_OPTS", "value": "-Xms2g"}], resources={"limits": {"memory": "1Gi"}}),
        *("heap-over-limit", "-Xms2g", "?raise the limit"),
    ),
    "sizeLimit": (mounting("/m", source={"emptyDir": {"sizeLimit": "500m"}}), "limit-tiny", "1 byte", "write 500Mi"),
    "never": (app(image=PRIVATE, imagePullPolicy="Never"), "image-never-pulled", "policy of Never", "IfNotPresent"),
    "longer name": (mounting("/c", config_map("files-conf", a="1")), "near-miss", "files-conf", "use files-conf"),
    "probe": (app(ports=ports(web=8080), readinessProbe=http(80)), "probe-port-unused", "port 80", "probe port 8080"),
    "probe's host": (
        app(livenessProbe=http(80, host="localhost")),
        "probe-port-unused",
        "the node",
        "remove the probe",
    ),
    "loopback": (
        app(args=["--listen-address=127.0.0.1:80"], livenessProbe=http(80)),
        *("probe-port-unused", "only on loopback", "?0.0.0.0:80"),
    ),
    "one port": (pair({"ports": ports(a=80)}, {"ports": ports(b=80)}), "port-shared", "port 80", "?another port"),
    "one program": (
        pair({"ports": ports(a=80)}, {"image": "a:1", "ports": ports(b=81)}),
        *("port-shared", "the same program", "?another port"),
    ),
    "whole line": (app(command=["npm start"]), "command-malformed", "`npm start`", "each word"),
    "pipeline": (app(command=["make && ./run"]), "command-malformed", "`make ...`", "sh -c"),
    "probe's line": (
        app(readinessProbe={"exec": {"command": ["pg_isready -q"]}}),
        "command-malformed",
        "readi",
        "each",
    ),
    "compose": (app(livenessProbe={"exec": {"command": ["CMD-SHELL", "a b"]}}), "command-malformed", "CMD", "replace"),
    "option": (app(command=["--debug"], args=["x"]), "command-malformed", "an option", "move it to args"),
    "no -c": (app(command=["/bin/sh"], args=["echo a"]), "command-malformed", "without -c", "put -c"),
    "split script": (app(command=["sh", "-c", "sleep", "9"]), "command-malformed", "without its arguments", "?join"),
    "shell's script": (
        mounting("/s", FILES, command=["sh", "-c", "/s/run.sh a"]),
        "script-not-runnable",
        "run.sh",
        "0755",
    ),
    "only a shell": (app(image="ubuntu:24.04"), "container-ends-at-once", "CrashLoopBackOff", "?keeps running"),
    "endless init": (
        app(spec={"initContainers": [{"name": "i", "image": "i:1", "command": ["sleep", "infinity"]}]}),
        *("init-container-never-ends", "never ends", "sidecar"),
    ),
    "subPath": (mounting("/a.conf", FILES, mount={"subPath": "app.cnf"}), "sub-path-no-key", "app.cnf", "app.conf"),
    "no subPath": (mounting("/etc/app.conf", FILES), "mount-misplaced", "a folder", "add subPath: app.conf"),
    "system folder": (mounting("/usr/bin", FILES), "mount-misplaced", "hides all", "mount only"),
    "empty over program": (
        mounting("/app", source={"emptyDir": {}}, command=["/app/run"]),
        *("mount-misplaced", "hides the program", "?of its own"),
    ),
    "token": (mounting("/run/secrets", FILES), "mount-over-token", "token", "mount only /run/secrets/app.conf"),
    "mode": (
        mounting("/k", source=KEYS, securityContext={"runAsUser": 5}),
        "files-unreadable",
        "user 5",
        "fsGroup to 5",
    ),
    "sysctl": (app(spec=UNSAFE), "sysctl-unsafe", '"net.core.somaxconn" not allowlisted', "?allowed-unsafe-sysctls"),
    "memory": (app(resources={"limits": {"memory": "2Mi"}}), "limit-tiny", "2Mi of memory", "write 2Gi"),
    "disk": (app(resources={"limits": {"ephemeral-storage": 500}}), "limit-tiny", "evicted", "write 500Mi"),
    "not text": (app(secret(p=b"\xff"), env=from_secret("p")), "variable-not-text", "not UTF-8", "?stringData"),
    "order": (
        app(env=[{"name": "URL", "value": "db://$(HOST)"}, {"name": "HOST", "value": "h"}]),
        *("variable-order", "$(HOST)", "?move HOST above URL"),
    ),
    "root image": (
        app(image="nginx", securityContext={"runAsNonRoot": True}),
        "image-likely-root",
        "root",
        "?runAsUser",
    ),
    "block driver": (
        mounting(
            "/d",
            storage_class("d", "ebs.csi.aws.com"),
            claim("data", "ReadWriteMany", storageClassName="d"),
            source=SHARED,
        ),
        *("access-mode-unsupported", "ebs.csi.aws.com", "?file storage"),
    ),
    "block class": (
        mounting("/d", claim("data", "ReadWriteMany", storageClassName="gp3"), source=SHARED),
        *("access-mode-unsupported", "the class gp3", "?file storage"),
    ),
    "Opaque": (
        app(login("r.example.org:5000", "Opaque"), spec=LOGIN, image=PRIVATE),
        *("pull-secret-unusable", "Opaque", "kubernetes.io/dockerconfigjson"),
    ),
    "other registry": (
        app(login("https://r.example.org/v1/"), spec=LOGIN, image=PRIVATE),
        *("pull-secret-unusable", "for another registry", "?with its port"),
    ),
    "sibling": (
        app(*app(name="other", spec=LOGIN, image=PRIVATE), image="r.example.org:5000/tools:2"),
        *("pull-secret-missing", "with login", "add login"),
    ),
}


@pytest.mark.parametrize("name", LIKELY)
def test_a_likely_failure_is_a_warning_with_a_fix_that_ends_it(name, tmp_path):
    assert check_fault(tmp_path, *LIKELY[name]).exit_code() == 0


SERVICE = obj("Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 1, "targetPort": 9000}]})
PROBED = {"ports": ports(web=80), "readinessProbe": http(9000)}
HEALTHY = {
    "a chown that may fail": initialised("sh", "-c", "chown 5 /d || true", **NO_RIGHTS),
    "a chown that is not the last step": initialised("sh", "-c", "chown 5 /d; ls", **NO_RIGHTS),
    "a copy out of a ConfigMap": initialised("cp", "/c/app.conf", "/d", readOnlyRootFilesystem=True),
    "a controller with a token": controller(automountServiceAccountToken=True),
    "options that the program splits": app(args=["--save", "", "--requirepass x"]),
    "a value that only the cluster has": app(
        image="a@unknown-value", ports=ports(web=80), readinessProbe=http("unknown-value")
    ),
    "a health port in the arguments": app(args=["--health=:9000"], **PROBED),
    "a health port in a mounted file": mounting("/c", config_map(c="health: 9000"), **PROBED),
    "a health port that a Service has": app(SERVICE, **PROBED),
    "a ConfigMap that was not given": mounting("/c", **PROBED),
    "no declared ports": app(readinessProbe=http(9000)),
    "loopback on the host's network": app(livenessProbe=http(80, host="127.0.0.1"), spec={"hostNetwork": True}),
    "TCP and UDP": pair({"ports": ports(a=53)}, {"ports": [{"containerPort": 53, "protocol": "UDP"}]}),
    "a script with its own arguments": app(command=["sh", "-c", 'exec a "$@"', "--"], args=["b c"]),
    "a shell with a terminal": app(image="busybox", stdin=True, tty=True),
    "an optional file beside a real one": app(
        FILES,
        spec={"volumes": [{"name": "v", "configMap": {"name": "files"}}]},
        volumeMounts=[{"name": "v", "mountPath": f"/c/{each}", "subPath": each} for each in ("app.conf", "extra.py")],
    ),
    "no token": mounting("/run/secrets", FILES, spec={"automountServiceAccountToken": False}),
    "a group that may read": mounting("/k", source=KEYS, spec={"securityContext": {"runAsUser": 5, "fsGroup": 5}}),
    "a shared raw disk": [claim("data", "ReadWriteMany", storageClassName="gp3", volumeMode="Block"), *app()],
    "a login with a wildcard": app(login("*.example.org:5000/team"), spec=LOGIN, image=PRIVATE),
    "a sibling's other public image": app(*app(name="other", spec=LOGIN, image="ghcr.io/a/b"), image="ghcr.io/c/d"),
    "an account that may hold a login": app(
        *app(name="other", spec=LOGIN, image=PRIVATE), image=PRIVATE, spec={"serviceAccountName": "puller"}
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_pattern_gets_no_warning(name):
    assert check(HEALTHY[name], complete=False).findings == ()


def test_no_rule_is_kept_from_a_pod_that_it_would_warn_of(monkeypatch):
    def warnings():
        return [[each.summary for each in check(case[0], complete=False).findings] for case in LIKELY.values()]

    chosen = warnings()
    assert all(chosen)
    monkeypatch.setattr(likely, "_FOR_ANY_POD", dict.fromkeys(likely._FOR_ANY_POD, ("containers",)))
    monkeypatch.setattr(likely, "_FOR_WHOLE_PODS", dict.fromkeys(likely._FOR_WHOLE_PODS, ("containers",)))
    assert warnings() == chosen


def test_a_pull_secret_that_is_known_to_be_absent_is_a_warning():
    finding = only_finding(check([node("a"), *app(spec=LOGIN, image=PRIVATE)]))
    assert "Unable to retrieve some image pull secrets (login)" in finding.message


def test_a_command_lines_password_is_not_shown():
    report = check(app(command=["mysql -phunter2 db"]), complete=False)
    assert only_finding(report).code == "command-malformed"
    assert "hunter2" not in repr(report)


@pytest.mark.parametrize(("account", "codes"), [("", ["not-rendered"]), ("shop-admin", [])])
def test_a_chart_that_names_its_own_account_and_does_not_render_it(tmp_path, account, codes):
    require("helm")
    (workload,) = app(spec={"serviceAccountName": "{{ .Values.account | default .Release.Name }}"})
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/web.yaml").write_text(json.dumps(workload))
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
    (tmp_path / "values.yaml").write_text(f"account: '{account}'")
    assert [each.code for each in podpath.check(tmp_path).findings] == codes
