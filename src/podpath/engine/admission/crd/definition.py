"""What the API server demands of a CustomResourceDefinition: its names, its versions and their schemas."""

import msgspec
from msgspec import structs

from podpath.engine.admission.crd import rule_checks, structural
from podpath.engine.admission.crd.coercion import prune
from podpath.engine.admission.crd.constraints import check_value
from podpath.engine.admission.crd.rules import check_rules
from podpath.engine.admission.crd.schema import Pair, Rule, Schema, in_key_order, read_schema, schemas_of
from podpath.engine.admission.crd.serving import check_serving, per_version
from podpath.engine.admission.crd.string_formats import is_checked
from podpath.engine.admission.crd.structural import Site
from podpath.engine.admission.field_errors import Errors, Part, Path, printed_as, real_path, shown_path
from podpath.engine.admission.request import Request
from podpath.kube import names
from podpath.kube.gotext import quote
from podpath.kube.objects import Obj, annotations_of, deep_copy, dig

_APPROVAL = "api-approved.kubernetes.io"
_APPROVAL_HELP = "see https://github.com/kubernetes/enhancements/pull/1111"
_ONE_STORAGE = "must have exactly one version marked as storage version"


def validate(request: Request, errors: Errors) -> None:
    spec = request.obj["spec"]
    if request.key.name != f"{spec['names']['plural']}.{spec['group']}":
        errors.invalid(("metadata", "name"), request.key.name, 'must be spec.names.plural+"."+spec.group')
    _group(spec["group"], errors)
    if spec["scope"]:
        errors.one_of(("spec", "scope"), spec["scope"], ("Cluster", "Namespaced"))
    else:
        errors.required(("spec", "scope"))
    _versions(spec.get("versions", []), errors)
    _names(spec["names"], errors)
    _schemas(request, errors)
    check_serving(spec, errors)
    if request.old is None and not any(version["storage"] for version in spec.get("versions", ())):
        place = (Part(("spec", "versions"), "status.storedVersions"),)
        errors.invalid(place, None, "must have at least one stored version")
    if request.old is None:
        if spec.get("preserveUnknownFields"):
            instead = "set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead"
            errors.invalid(("spec", "preserveUnknownFields"), True, f"cannot set to true, {instead}")
    else:
        for path in (("spec", "scope"), ("spec", "names", "kind"), ("spec", "group"), ("spec", "names", "plural")):
            errors.immutable(path, dig(request.obj, *path), dig(request.old, *path))
    protected = f".{spec['group']}".endswith((".k8s.io", ".kubernetes.io"))
    if protected and request.old is None and not annotations_of(request.obj).get(_APPROVAL):
        detail = f'protected groups must have approval annotation "{_APPROVAL}", {_APPROVAL_HELP}'
        errors.required(("metadata", "annotations", Part((_APPROVAL,), f"[{_APPROVAL}]")), detail)


def _group(group: str, errors: Errors) -> None:
    path = ("spec", "group")
    if not group:
        errors.required(path)
    elif problems := names.dns_subdomain(group):
        errors.invalid(path, group, ",".join(problems))
    elif "." not in group:
        errors.invalid(path, group, "should be a domain with at least one dot")


def _label(path: Path, name: str, errors: Errors) -> None:
    if problems := names.dns_1035_label(name):
        errors.invalid(path, name, ",".join(problems))


def _versions(versions: list[Obj], errors: Errors) -> None:
    path, written = ("spec", "versions"), [version["name"] for version in versions]
    for index, version in enumerate(versions):
        if dig(version, "schema", "openAPIV3Schema") is None:
            errors.required((*path, index, "schema", "openAPIV3Schema"))
    for index, name in enumerate(written):
        _label((*path, index, "name"), name, errors)
    if written:
        _label(("spec", printed_as("version", "versions", 0, "name")), written[0], errors)
    shown = [{"Name": each["name"], "Served": each["served"], "Storage": each["storage"]} for each in versions]
    if len(set(written)) < len(written):
        errors.invalid(path, shown, "must contain unique version names")
    if sum(version["storage"] for version in versions) != 1:
        errors.invalid(path, shown, _ONE_STORAGE)


def _names(written: Obj, errors: Errors) -> None:
    path, kind = ("spec", "names"), written["kind"]
    derived = {"singular": kind.lower(), "listKind": f"{kind}List" if kind else ""}
    filled = {
        field: written.get(field) or derived.get(field, "") for field in ("plural", "singular", "kind", "listKind")
    }
    for field in (field for field, name in filled.items() if not name):
        errors.required((*path, field))
    for field, name in filled.items():
        if name and field in ("plural", "singular"):
            _label((*path, field), name, errors)
        elif name and (problems := names.dns_1035_label(name.lower())):
            errors.invalid(
                (*path, field), name, f"may have mixed case, but should otherwise match: {','.join(problems)}"
            )
    for field in ("shortNames", "categories"):
        for index, name in enumerate(written.get(field, ())):
            _label((*path, field, index), name, errors)
    if kind and kind == filled["listKind"]:
        errors.invalid((*path, "listKind"), kind, "kind and listKind may not be the same")


def _schemas(request: Request, errors: Errors) -> None:
    before = schemas_of(request.old).values() if request.old else ()
    stored = {rule for schema in before for site in Site(schema, ()).walk() for rule in site.schema.rules}
    for holder, written in per_version(request.obj["spec"].get("versions", []), "schema", "validation"):
        path = (*holder, "openAPIV3Schema")
        try:
            if "openAPIV3Schema" in written:
                _schema(request, Site(read_schema(written["openAPIV3Schema"]), path), stored, errors)
        except msgspec.ValidationError as error:
            errors.invalid(path, "object", f"cannot be read as a schema: {error}")


def _schema(request: Request, root: Site, stored: set[Rule], errors: Errors) -> None:
    """Each stage is reached only if the ones before it found nothing that it depends on."""
    before, sites = len(errors), list(root.walk())
    if not any(site.schema.reference for site in sites):
        structural.check_structure(root, errors)
    if len(errors) == before:
        for site in sites:
            if site.schema.default is not None:
                _default(site.schema, (*site.path, "default"), errors)
    for site in sites:
        structural.check_keywords(site, errors)
        rule_checks.check_rule_fields(site, errors)
    if len(errors) == before:
        rule_checks.check_expressions(root, request.store.settings.version.new_cel_minor, stored, errors)
    formats = dict.fromkeys(site.schema.format for site in sites if site.schema.type == "string")
    request.warnings += [f"unrecognized format {quote(name)}" for name in formats if name and not is_checked(name)]


def _default(schema: Schema, path: Path, errors: Errors) -> None:
    if any(prune(schema, deep_copy(schema.default))):
        errors.invalid(path, in_key_order(schema.default), "must not have unknown fields")
    found = Errors()
    check_value(schema, Pair(schema.default), (), found)
    if not found:
        check_rules(schema, Pair(schema.default), found, [], whole=False)
    for reason in found.reasons:
        field = shown_path((*path, *reason.path))
        message = field + reason.message.removeprefix(reason.field)
        errors.reasons.append(structs.replace(reason, message=message, path=real_path(path) + reason.path, field=field))
