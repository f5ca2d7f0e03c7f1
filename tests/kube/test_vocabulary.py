import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podpath.kube.objects import with_value
from podpath.kube.podspec import pod_totals
from podpath.kube.quantity import QuantityError, parse_quantity
from podpath.kube.selectors import label_selector, node_term

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (0.5, "500m"),
        (1e6, "1M"),
        ("1.5Gi", "1536Mi"),
        ("1.1Gi", "1181116006400m"),
        ("2048Mi", "2Gi"),
        ("1000m", "1"),
        ("129e6", "129e6"),
        (".25", "250m"),
        ("0.5Ki", "512"),
        ("0.0000000001", "1n"),
    ],
)
def test_a_quantity_prints_in_canonical_form(written, canonical):
    assert str(parse_quantity(written)) == canonical


@pytest.mark.parametrize("written", ["1GB", "512mi", "512K", "", "2 cores", "1e99999999", "1\n", True, None, [1]])
def test_what_is_no_quantity_is_refused(written):
    with pytest.raises(QuantityError):
        parse_quantity(written)


def test_fractions_of_a_unit_round_up():
    assert (parse_quantity("0.0001").milli, parse_quantity("100m").value) == (1, 1)


@seeded
@given(st.text("0123456789.+-eEinumkKMGTP ", max_size=12))
def test_any_text_is_refused_or_prints_as_the_same_amount(text):
    try:
        quantity = parse_quantity(text)
    except QuantityError:
        return
    assert parse_quantity(str(quantity)) == quantity


expressions = st.fixed_dictionaries(
    {
        "key": st.sampled_from("ab"),
        "operator": st.sampled_from(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Nonsense"]),
        "values": st.lists(st.sampled_from(["1", "2", "x", "", "4.5"]), max_size=2),
    }
)


@seeded
@given(st.lists(expressions, max_size=3), st.dictionaries(st.sampled_from("ab"), st.sampled_from(["1", "2", "x", ""])))
def test_whatever_a_selector_matches_carries_one_of_its_anchors(listed, labels):
    selector = label_selector({"matchExpressions": listed})
    found_by_index = selector.anchors is None or not set(selector.anchors).isdisjoint(labels.items())
    assert found_by_index or not selector.matches(labels)


def test_absent_and_empty_selectors_differ():
    assert label_selector({}).matches({})
    assert not label_selector(None).matches({})
    assert not node_term({}).matches("node", {})


def test_an_init_container_counts_with_the_sidecars_before_it():
    def container(cpu, **fields):
        return {"resources": {"requests": {"cpu": cpu}}, **fields}

    sidecar = container("1", restartPolicy="Always")
    spec = {"containers": [container("1")], "overhead": {"cpu": "100m"}}
    assert str(pod_totals(spec | {"initContainers": [sidecar, container("3")]}, "requests")["cpu"]) == "4100m"
    assert str(pod_totals(spec | {"initContainers": [container("3"), sidecar]}, "requests")["cpu"]) == "3100m"


def test_with_value_copies_and_leaves_the_original():
    original = {"a": [{"b": 1}], "c": 2}
    assert with_value(original, ("a", 0, "b"), None) == {"a": [{}], "c": 2}
    assert with_value(original, ("a", 1), 3) == {"a": [{"b": 1}, 3], "c": 2}
    assert with_value(original, ("x", "y"), None) is original
    assert original == {"a": [{"b": 1}], "c": 2}
