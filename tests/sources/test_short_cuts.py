"""The quick ways to read and judge a large cluster, held to the plain ones."""

import json
import math
import os
import random
import re
from contextlib import suppress

import pytest

from benchmarks import varied
from podpath.cli.main import main
from podpath.diagnose import cores
from podpath.diagnose.proof import Prover
from podpath.engine.admission.decoding import decode_stored
from podpath.engine.admission.policy import null_fields
from podpath.engine.controllers.revisions import same_template
from podpath.engine.existing.compiled import decode_well_formed
from podpath.engine.state.reason import Refusal
from podpath.kube import kinds
from podpath.kube.document import Edit
from podpath.kube.schema import fields_of, served_kinds
from podpath.sources.cluster import stored
from podpath.sources.cluster.dump import read_dumps
from podpath.sources.text.edit import rewrites
from podpath.sources.text.files import read_file
from podpath.sources.text.ranges import replacements
from tests.builders import deployment
from tests.engine.test_caches import without_caches

VALUES = {
    "string": ["", "text"],
    "bool": [False, True],
    "int32": [0, 7, -(2**31)],
    "int64": [0, 2**40],
    "intstr": [0, 3, "", "25%"],
    "quantity": [0, 1.5, "1000m", " 2048Mi", "1e3", "100u"],
    "time": ["2026-01-01T00:00:00Z"],
}
ODD = [None, True, 2**31, 2**63, 1.0, "1x", "", [], {}, [None], {"a": None}, "2026-01-01T00:00:00Z\n"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    return varied.write(20, tmp_path_factory.mktemp("varied"), failing=0.06)


def some_value(dice, kind, depth=0):
    if depth and dice.random() < 0.03:
        return dice.choice(ODD)
    if kind[0] in "[{":
        items = [some_value(dice, kind[2:], depth + 1) for _ in range(dice.randrange(3))]
        return items if kind[0] == "[" else {f"key-{n}": item for n, item in enumerate(items)}
    if "." not in kind:
        return dice.choice(VALUES.get(kind, ODD))
    fields = list(fields_of(kind).items())
    chosen = dice.sample(fields, min(len(fields), dice.randrange(5))) if depth < 9 else []
    return {"fromTheFuture": 1} | {name: some_value(dice, field.type, depth + 1) for name, field in chosen}


def test_the_compiled_decoder_agrees_with_the_plain_one_or_declines():
    dice, taken, tried = random.Random(1), 0, 0
    for served in served_kinds():
        resource = kinds.known(served.api_version, served.kind)
        for _ in range(40 if resource.struct else 0):
            obj, plain = some_value(dice, resource.struct), None
            with suppress(Refusal):
                plain = decode_stored(obj, resource)
            quick, tried = decode_well_formed(obj, resource.struct), tried + 1
            if quick is not None:
                taken += 1
                assert json.dumps(quick, sort_keys=True) == json.dumps(plain, sort_keys=True)
    assert tried / 2 < taken < tried


def test_an_object_is_left_as_it_is_only_if_it_lacks_no_null():
    dice, changed = random.Random(2), set()
    for served in served_kinds():
        for obj in (some_value(dice, served.struct) for _ in range(40)):
            assert null_fields.with_nulls(served.struct, obj) == null_fields._filled(served.struct, obj, None)
            changed.add(null_fields.with_nulls(served.struct, obj) is not obj)
    assert changed == {True, False}


def test_the_usual_outline_is_read_as_any_other(cluster, monkeypatch):
    def read():
        return [(each.obj, each.line) for each in read_dumps(cluster[:1]).documents]

    quick = read()
    monkeypatch.setattr(stored, "_OTHER_THAN_POD", re.compile(b"never"))
    assert read() == quick


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ({"a": {"b": None, "c": []}}, {}, True),
        ({"a": [{"b": {}}]}, {"a": [{}], "c": {"d": {}}}, True),
        ({"a": {}}, {"a": []}, True),
        ({"a": [{}]}, {}, False),
        ({"a": 0}, {}, False),
        ({"a": [1, 2]}, {"a": [1]}, False),
        ({"a": {"b": "x"}}, {"a": {"b": "y"}}, False),
    ],
)
def test_templates_are_compared_without_their_empty_values(one, other, same):
    assert same_template(one, other) == same_template(other, one) == same


@pytest.mark.parametrize("command", ["why -A -o json", "what-if lose --each node -v", "what-if upgrade node-0 node-1"])
def test_short_cuts_change_no_answer_about_a_varied_cluster(command, cluster, monkeypatch, capsys):
    def answer():
        main([*command.split(), "--cluster", cluster[0]])
        return capsys.readouterr().out

    monkeypatch.setattr("podpath.diagnose.trial.Trials.seeds", 3)
    monkeypatch.setattr(cores, "WORTH_A_FORK", 0)
    quick = answer()
    without_caches(monkeypatch)
    monkeypatch.setattr(cores, "WORTH_A_FORK", math.inf)
    assert answer() == quick
    assert "Unschedulable" in quick


@pytest.mark.parametrize(("flags", "shown"), [([], False), (["-v"], True), (["--save", "json=REPORT"], True)])
def test_fixes_of_what_was_broken_are_proved_only_to_be_shown(flags, shown, cluster, monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(Prover, "prove", lambda _, causes, tick: asked.extend(causes) or [[] for _ in causes])
    flags = [each.replace("REPORT", str(tmp_path / "report.json")) for each in flags]
    assert main(["check", "--cluster", *cluster, *flags]) == 0
    assert asked
    assert any(cause.remedies for cause in asked) == shown


def test_other_cores_do_their_share_in_order():
    results = list(cores.results_of(lambda number: (number, os.getpid()), range(7), 3))
    assert [number for number, _ in results] == list(range(7))
    assert len({process for _, process in results}) == 3


def test_what_a_copy_does_not_deliver_is_done_again_here():
    parent = os.getpid()
    assert list(cores.results_of(lambda n: n if os.getpid() == parent else os._exit(1), range(4), 2)) == [0, 1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        list(cores.results_of(lambda number: 1 / number, [0, 1], 2))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "value"),
    [(("replicas",), 7), (("replicas",), None), (("paused",), True), (("strategy", "type"), "Recreate")],
)
def test_an_item_of_a_json_list_is_edited_as_the_whole_file_would_be(path, value, newline, indent, tmp_path):
    items = [deployment(name, 2) for name in ("a", "b", "c")]
    file = tmp_path / "list.json"
    file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=indent), newline=newline)
    edits = [Edit(read_file(file).documents[1], ("spec", *path), value)]
    [whole] = rewrites(edits)
    text = whole.before.content
    starts = [0, *(each.end() for each in re.finditer("\n", text))]
    for start, end, new in reversed(replacements(edits)):
        text = text[: starts[start.line - 1] + start.column - 1] + new + text[starts[end.line - 1] + end.column - 1 :]
    assert text == whole.after
