"""`--check-images`."""

import base64
import json
import os
import threading

import pytest

import podpath
from podpath.sources.registries import asking
from podpath.sources.registries.client import may_see_login
from tests.builders import check, deployment, node, only_finding, verified, write
from tests.kubelet.registries import LOGIN, free_address, push, real_registry, stand_in

ARCH = "kubernetes.io/arch"
NON_ROOT = {"securityContext": {"runAsNonRoot": True}}
BASIC = base64.b64encode(":".join(LOGIN).encode()).decode()
DIGEST = "sha256:" + "1" * 64
CONFIG = {"os": "linux", "architecture": "amd64", "config": {"Cmd": ["run"]}}


@pytest.fixture(scope="module")
def filled_registry(tmp_path_factory):
    with real_registry(tmp_path_factory.mktemp("registry")) as (address, client):
        push(client, "app:v1.4.0", "amd64", "arm64", User="1000:0")
        push(client, "app:1.10")
        push(client, "named:1", User="app")
        push(client, "arm:index", "arm64", "s390x")
        push(client, "arm:single", "arm64")
        push(client, "bare:1", Cmd=None)
        yield address, client


@pytest.fixture(autouse=True)
def log_in(tmp_path, monkeypatch):
    """The tests never see the user's own logins, nor a proxy."""
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")

    def save(*addresses, **more):
        (tmp_path / "config.json").write_text(json.dumps({"auths": {a: {"auth": BASIC} for a in addresses}, **more}))

    save()
    return save


@pytest.fixture
def registry(filled_registry, log_in):
    log_in(filled_registry[0])
    return filled_registry[0]


def checked(image, *nodes, **spec):
    given = [node(each, labels={ARCH: each}) for each in nodes]
    return check([*given, deployment("web", 3, image=image, **spec)], complete=bool(nodes), check_images=True)


def test_an_image_that_suits_the_pod_passes(registry):
    assert checked(f"{registry}/app:v1.4.0", "amd64", "arm64", **NON_ROOT).findings == ()


@pytest.mark.parametrize(("tag", "meant"), [("1.4.0", "v1.4.0"), ("1.1", "1.10")])
def test_a_missing_tag_is_given_its_near_miss(registry, tag, meant):
    report = checked(f"{registry}/app:{tag}")
    assert {(each.fate, each.reason) for each in report.pods} == {("Stuck", "ErrImagePull")}
    assert verified(only_finding(report)) == [f"use the tag {meant}"]


@pytest.mark.parametrize(
    ("image", "spec", "code", "said"),
    [
        ("nothing:1", {}, "image-missing", "nothing:1: not found"),
        (f"app@{DIGEST}", {}, "image-missing", "not found"),
        ("app:1.10", NON_ROOT, "run-as-root", 'has runAsNonRoot and image will run as root (pod: "web-'),
        ("named:1", NON_ROOT, "run-as-root", "image has non-numeric user (app), cannot verify user is non-root"),
        ("arm:index", {}, "image-platform", "no match for platform in manifest"),
        ("arm:single", {}, "image-platform", "exec format error"),
        ("bare:1", {}, "command-cannot-run", "no command specified"),
    ],
)
def test_an_image_that_does_not_suit_fails_in_the_nodes_words(registry, image, spec, code, said):
    finding = only_finding(checked(f"{registry}/{image}", "amd64", **spec))
    assert (finding.code, finding.severity) == (code, "error")
    assert said in finding.message


def test_a_pod_is_kept_to_the_nodes_that_its_image_is_built_for(registry):
    image = f"{registry}/arm:index"
    assert verified(only_finding(checked(image, "amd64", "arm64")))[0] == "select linux/arm64 nodes"
    assert only_finding(checked(image)).code == "image-platform-open"
    assert checked(image, nodeSelector={ARCH: "arm64"}).findings == ()


@pytest.mark.parametrize("name", "abcdefgh")
def test_a_platform_is_one_finding_whichever_replica_lands_on_the_wrong_node(registry, name):
    nodes = [node(each, labels={ARCH: each}) for each in ("amd64", "arm64")]
    report = check([*nodes, deployment(name, 2, image=f"{registry}/arm:index")], check_images=True)
    assert only_finding(report).code == "image-platform"


def test_a_tag_that_is_pushed_again_is_not_taken_from_the_cache(registry, filled_registry):
    for user, codes in (("0", ["run-as-root"]), ("5", [])):
        push(filled_registry[1], "moving:1", User=user)
        assert [each.code for each in checked(f"{registry}/moving:1", **NON_ROOT).findings] == codes


def test_a_login_comes_from_a_credential_helper_and_without_one_the_answer_is_unknown(
    registry, log_in, tmp_path, monkeypatch
):
    log_in()
    assert f"docker login {registry}" in only_finding(checked(f"{registry}/app:1.10")).summary
    helper = tmp_path / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\ncat >/dev/null; echo '{json.dumps({'Username': LOGIN[0], 'Secret': LOGIN[1]})}'\n")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    log_in(credHelpers={registry: "test"})
    assert checked(f"{registry}/app:1.10").findings == ()


def healthy(path, _=None):
    return 200, {"Docker-Content-Digest": DIGEST}, CONFIG if "blobs" in path else {"config": {"digest": DIGEST}}


@pytest.mark.parametrize(
    ("answer", "why"),
    [((429, {}, {}), "limits requests"), ((503, {}, {}), "HTTP 503"), ((200, {}, ["a page"]), "cannot read")],
)
def test_a_registry_that_gives_no_answer_makes_the_pod_unknown(answer, why):
    with stand_in(lambda *_: answer) as (address, _):
        report = checked(f"{address}/app:1")
    assert ({each.fate for each in report.pods}, report.exit_code()) == ({"Unknown"}, 0)
    assert why in only_finding(report).summary


def test_a_registry_that_is_down_or_hangs_is_one_unknown_for_all_its_images(monkeypatch):
    monkeypatch.setattr(asking, "DEADLINE", 0.2)
    over = threading.Event()
    with stand_in(lambda path, _: over.wait() and healthy(path)) as (hanging, _):
        for address in (free_address(), hanging):
            apps = [deployment(name, image=f"{address}/{name}:1") for name in "abc"]
            assert only_finding(check(apps, complete=False, check_images=True)).code == "image-unchecked"
        over.set()


def test_each_image_is_asked_about_once_side_by_side_and_only_with_the_flag():
    together = threading.Barrier(2, timeout=20)

    def answer(path, _):
        if path.endswith("/manifests/1"):
            together.wait()
        return healthy(path)

    with stand_in(answer) as (address, seen):
        steps = [[deployment(name, 5, image=f"{address}/{name[0]}:1")] for name in ("a", "aa", "b")]
        check(*steps, complete=False)
        assert seen == []
        assert check(*steps, complete=False, check_images=True).findings == ()
        assert sorted(path for path, _ in seen if path.endswith("/1")) == ["/v2/a/manifests/1", "/v2/b/manifests/1"]
        seen.clear()
        check(*steps, complete=False, check_images=True)
        assert len(seen) == 2


def test_a_login_goes_to_its_own_token_service_and_not_to_storage_or_another_registry(log_in):
    def with_tokens(path, authorization):
        if path.startswith("/token"):
            return 200, {}, {"token": "t"}
        if authorization != "Bearer t":
            return 401, {"WWW-Authenticate": 'Bearer realm="/token",service="s",scope="repository:app:pull"'}, {}
        return (307, {"Location": f"http://{storage}/blobs"}, {}) if "blobs" in path else healthy(path)

    with (
        stand_in(healthy) as (storage, at_storage),
        stand_in(with_tokens) as (own, at_own),
        stand_in(with_tokens) as (other, at_other),
    ):
        log_in(own)
        assert checked(f"{own}/app:1").findings == checked(f"{other}/app:1").findings == ()
    assert [path.partition("?")[0] for path, sent in at_own if sent == f"Basic {BASIC}"] == ["/token"]
    assert {sent for _, sent in at_other} == {None, "Bearer t"}
    assert at_storage == [("/blobs", None)] * 2


@pytest.mark.parametrize(
    ("registry", "service", "trusted"),
    [
        ("https://registry-1.docker.io", "https://auth.docker.io/token", True),
        ("https://registry.example.org", "https://example.org/jwt/auth", True),
        ("https://example.org", "https://other.org/token", False),
        ("https://r.example.org", "http://r.example.org/token", False),
        ("https://r.example.org", "https://r.example.org.other.org/token", False),
    ],
)
def test_which_token_services_may_see_a_login(registry, service, trusted):
    assert may_see_login(registry, service) == trusted


def test_a_repository_cannot_switch_it_on(tmp_path):
    with stand_in(healthy) as (address, seen):
        write(tmp_path, [deployment("web", image=f"{address}/app:1")])
        (tmp_path / "podpath.toml").write_text("check-images = true\n")
        with pytest.raises(podpath.InputError, match="only be given on the command line"):
            podpath.check(tmp_path)
    assert seen == []
