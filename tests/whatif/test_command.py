"""The ways to spell a question, and what is said of one that cannot be answered."""

from pathlib import Path

import pytest

from podpath.cli.main import main
from tests.builders import daemon_set, deployment, nodes, obj, write

CLUSTER = [*nodes(2), deployment("web", 2, cpu="1"), daemon_set("log")]


@pytest.mark.parametrize(
    "words",
    [
        "drain node-1 1.yaml",
        "drain 1.yaml node-1",
        "drain nodes/node-1 --complete 1.yaml",
        "drain node-1 --cluster 1.yaml",
        "drain node-1 manifests",
        "drain node-1 ./node-1",
        "drain --nodes 2x4cpu,8Gi node-1",
    ],
)
def test_the_natural_spellings(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, CLUSTER)
    for folder in {Path(word) for word in words.split()[2:] if word in ("manifests", "./node-1")}:
        folder.mkdir()
        write(folder, CLUSTER)
    assert main(["what-if", *words.split()]) == 0
    assert "The drain of node-1 finishes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "objects", "said"),
    [
        ("drain node-1", None, "say which cluster"),
        ("drain", CLUSTER, "name the nodes to drain"),
        ("drain node1", CLUSTER, "there is no node node1; did you mean node-1?"),
        ("drain node-1", CLUSTER[2:], "the cluster has no nodes"),
        ("lose", CLUSTER, "either name the nodes or zones"),
        ("lose node-1 --each node", CLUSTER, "either name the nodes or zones"),
        ("lose zone/node-1", CLUSTER, "there is no zone node-1"),
        ("lose --each zone", CLUSTER, "there are no zones to lose"),
        ("scale web", CLUSTER, "a number of replicas"),
        ("scale web 9999999999", CLUSTER, "a number of replicas"),
        ("scale web 2000000", CLUSTER, "the most that podpath simulates"),
        ("scale deploy/wep 3", CLUSTER, "there is no deploy wep"),
        ("scale db 3 -n shop", CLUSTER, "there is no workload db in shop"),
        ("scale ds/log 3", CLUSTER, "ds/log has no replicas"),
        ("fit", None, "name what is to fit"),
        ("fit", [obj("ConfigMap", "settings")], "nothing to count"),
        ("fit", [deployment("web")], "the cluster has no nodes"),
    ],
)
def test_a_question_that_cannot_be_answered(what_if, words, objects, said):
    report = what_if(words, *filter(None, [objects]))
    assert report["exit"] == 2
    assert said in report["error"]
