"""Finding tests, and what a user is told about a file that is wrong."""

import pytest

from podpath.errors import InputError
from podpath.policytest.session import Plan, run_tests
from tests.policytest.suites import chainsaw, config_map, do, named, policy, problems, run, trying, write, written_at

HEAD = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: a}\nspec:\n  steps:\n"
SLEEP = {"sleep": {"duration": "1h"}}


@pytest.mark.parametrize(
    ("steps", "line", "words"),
    [
        ("  - try:\n    - asert: {file: a}\n", 7, "unknown field `asert`; is `assert` meant?"),
        ("  - try:\n    - assert:\n        file: a\n        expect: []\n", 9, "`expect` does not belong in"),
        ("  - try:\n    - sleep: {duration: 5}\n", 7, "a duration with a unit"),
        ("  - try:\n    - apply: {}\n", 7, "needs either `file` or `resource`"),
        ("  - try:\n    - apply: {file: a}\n      assert: {file: a}\n", 7, "this has `apply` and `assert`"),
        ("  - try:\n    - command: {args: [a]}\n", 7, "needs `entrypoint`"),
        ("  - name: empty\n", 6, "a step needs `try`"),
        ("  - use: {template: missing.yaml}\n", 6, "there is no step template"),
        ("  - try: yes\n", 6, "it must be a list"),
        ("    []\n", 6, "it must not be empty"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, steps, line, words):
    with pytest.raises(InputError) as raised:
        run(tmp_path, HEAD + steps)
    assert words in raised.value.cause
    assert raised.value.line == line


def test_a_field_that_is_left_empty_is_not_written(tmp_path):
    assert run(tmp_path, HEAD + "  - bindings:\n    try:\n    - sleep: {duration: 1s}\n").exit_code() == 0


def test_a_folder_with_no_test_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"there is no chainsaw-test\.yaml"):
        run_tests(Plan((str(tmp_path),)))


def test_a_setup_that_is_refused_points_at_the_policy(tmp_path):
    with pytest.raises(InputError, match="the setup is refused") as raised:
        run(tmp_path, trying(SLEEP), setup=policy("object.spec +"))
    assert "object.spec +" in written_at(raised.value)


def test_folders_are_searched_and_a_test_runs_once(tmp_path):
    write(tmp_path / "b" / ".chainsaw-test" / "chainsaw-test.yml", trying(SLEEP, name="second"))
    first = write(tmp_path / "a" / "chainsaw-test.yaml", trying(SLEEP, name="first", skip=True))
    results = run_tests(Plan((str(tmp_path), first)))
    assert [(test.name, test.outcome) for test in results.tests] == [("first", "skipped"), ("second", "passed")]


def test_numbered_files_are_a_test(tmp_path):
    write(tmp_path / "01-settings.yaml", config_map(a="1"))
    write(tmp_path / "01-assert.yaml", config_map(a="1"))
    forbidden = write(tmp_path / "02-errors.yaml", config_map(a="1"))
    [problem] = run_tests(Plan((str(tmp_path),))).tests[0].problems
    assert (problem.file, problem.operation) == (forbidden, "error")


@pytest.mark.parametrize(
    ("version", "spec"),
    [
        ("v1alpha1", {"namespace": "shared", "excludeTestRegex": "chainsaw/^slow"}),
        ("v1alpha2", {"namespace": {"name": "shared"}, "discovery": {"excludeTestRegex": "chainsaw/^slow"}}),
    ],
)
def test_a_configuration_in_the_working_directory_is_used(tmp_path, monkeypatch, version, spec):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / ".chainsaw.yaml", chainsaw("Configuration", spec, version=version))
    account = named(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}, **{"($namespace)": "shared"}
    )
    results = run(tmp_path, trying(do("assert", account)), trying(SLEEP, name="slow-one"))
    assert problems(results) == []
    assert [test.outcome for test in results.tests] == ["passed", "skipped"]
