"""Writes the schema of the built-in kinds from what a real API server says about itself.

    kubectl proxy --port 8001 &
    python scripts/generate_schema.py http://127.0.0.1:8001 src/podpath/kube/data/schema.json.gz

OpenAPI gives fields, types and merge keys, and discovery gives plurals and scopes. Two facts are in neither, so they
are found by trial: the Go type that a decoding error names (a dry run with a wrong value in each field), and whether a
zero survives decoding (a round trip through `kubectl-convert`, which must be on PATH). Nothing is stored.
"""

import argparse
import gzip
import http.client
import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

SPECIAL = {"Quantity": "quantity", "IntOrString": "intstr", "Time": "time", "MicroTime": "time"}
ZEROS = {"string": "", "bool": False, "int32": 0, "int64": 0}


class Server:
    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def ask(self, path, body=None):
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        self.connection.request(method, f"/{path}", text, {"Content-Type": "application/json"})
        return json.load(self.connection.getresponse())


def short_name(definition):
    return ".".join(definition.split(".")[-3:])


def type_of(schema, definitions):
    if reference := schema.get("allOf", [schema])[0].get("$ref"):
        name = reference.rpartition("/")[2]
        return short_name(name) if "properties" in definitions[name] else SPECIAL.get(name.rpartition(".")[2], "any")
    match schema["type"]:
        case "array":
            return "[]" + type_of(schema["items"], definitions)
        case "object":
            return "{}" + type_of(schema["additionalProperties"], definitions)
        case "integer":
            return schema["format"]
        case "string":
            return "bytes" if schema.get("format") == "byte" else "string"
    return {"boolean": "bool", "number": "float"}[schema["type"]]


def field_of(schema, definitions):
    field = {"type": type_of(schema, definitions)}
    if "default" in schema:
        field["default"] = schema["default"]
    strategy = schema.get("x-kubernetes-patch-strategy", "")
    if "merge" in strategy:
        field["merge_key"] = schema.get("x-kubernetes-patch-merge-key", "")
    if "retainKeys" in strategy:
        field["retain_keys"] = True
    return field


def read_group(server, path):
    """The kinds that one group version serves, and the definitions of their types."""
    definitions = server.ask(f"openapi/v3/{path}")["components"]["schemas"]
    roots = {
        (f"{each['group']}/{each['version']}".lstrip("/"), each["kind"]): short_name(name)
        for name, schema in definitions.items()
        for each in schema.get("x-kubernetes-group-version-kind", ())
    }
    listing = server.ask(path)
    names = {each["name"] for each in listing["resources"]}
    kinds = [
        {
            "api_version": listing["groupVersion"],
            "kind": each["kind"],
            "plural": each["name"],
            "namespaced": each["namespaced"],
            "has_status": f"{each['name']}/status" in names,
            "struct": roots[listing["groupVersion"], each["kind"]],
        }
        for each in listing["resources"]
        if "/" not in each["name"] and "create" in each["verbs"]
    ]
    structs = {
        short_name(name): {key: field_of(each, definitions) for key, each in schema["properties"].items()}
        for name, schema in definitions.items()
        if "properties" in schema
    }
    return kinds, structs


def innermost(type_name):
    return type_name.lstrip("[]{}")


def wrapped(type_name, value):
    """`value` as the only item of each list and map that the type nests."""
    if type_name.startswith("[]"):
        return [wrapped(type_name[2:], value)]
    return {"k": wrapped(type_name[2:], value)} if type_name.startswith("{}") else value


def name_go_types(server, kind, structs, reached):
    scope = "namespaces/default/" if kind["namespaced"] else ""
    prefix = "apis" if "/" in kind["api_version"] else "api"
    url = f"{prefix}/{kind['api_version']}/{scope}{kind['plural']}?dryRun=All"

    def visit(struct, place):
        if struct in reached or struct not in structs:
            return
        reached.add(struct)
        for name, field in structs[struct].items():
            inner = innermost(field["type"])
            wrong = 1 if inner == "bool" else True
            trials = {"go": wrong} | ({"go_item": wrapped(field["type"], wrong)} if inner != field["type"] else {})
            for key, value in trials.items():
                reply = server.ask(
                    url, {"apiVersion": kind["api_version"], "kind": kind["kind"]} | place({name: value})
                )
                if (found := re.search(r" of type (\S+)$", reply.get("message", ""))) and found[1] != field["type"]:
                    field[key] = found[1]
            visit(inner, lambda value, name=name, field=field: place({name: wrapped(field["type"], value)}))

    visit(kind["struct"], lambda value: value)


def all_zero(struct, structs):
    fields = {}
    for name, field in structs[struct].items():
        if field["type"] in ZEROS:
            fields[name] = ZEROS[field["type"]]
        elif innermost(field["type"]) in structs and not field["type"].startswith("{}"):
            fields[name] = wrapped(field["type"], all_zero(innermost(field["type"]), structs))
    return fields


def note_zeros(struct, returned, structs, kept):
    """Records, for each scalar field, whether the zero that was sent came back."""
    for name, field in structs[struct].items():
        value = returned.get(name)
        if field["type"] in ZEROS:
            kept[struct, name] = kept.get((struct, name)) or value == ZEROS[field["type"]]
        elif innermost(field["type"]) in structs and not field["type"].startswith("{}") and value is not None:
            for each in value if isinstance(value, list) else [value]:
                note_zeros(innermost(field["type"]), each, structs, kept)


def mark_omitted_zeros(kinds, structs):
    kept = {}
    for kind in kinds:
        if kind["kind"] in ("CustomResourceDefinition", "APIService"):
            continue  # kubectl-convert does not know the extension servers' kinds
        sent = all_zero(kind["struct"], structs) | {"apiVersion": kind["api_version"], "kind": kind["kind"]}
        command = ["kubectl-convert", "--local", "-f-", "-ojson", f"--output-version={kind['api_version']}"]
        done = subprocess.run(command, input=json.dumps(sent), capture_output=True, text=True, check=True)
        returned = json.loads(done.stdout)
        note_zeros(kind["struct"], returned.get("items", [returned])[0], structs, kept)
    for (struct, name), survived in kept.items():
        if not survived:
            structs[struct][name]["omit_zero"] = True


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="a `kubectl proxy` to an API server with default settings and no CRDs")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    server = Server(args.url)
    kinds, structs, reached = [], {}, set()
    for path in sorted(server.ask("openapi/v3")["paths"]):
        if re.fullmatch(r"api/v1|apis/[^/]+/[^/]+", path):
            more_kinds, more_structs = read_group(server, path)
            kinds += more_kinds
            structs |= more_structs
    for kind in kinds:
        name_go_types(server, kind, structs, reached)
    mark_omitted_zeros(kinds, structs)
    schema = {
        "server": server.ask("version")["gitVersion"],
        "kinds": kinds,
        "structs": {name: structs[name] for name in reached},
    }
    args.output.write_bytes(gzip.compress(json.dumps(schema, sort_keys=True, separators=(",", ":")).encode(), mtime=0))
    print(f"{len(kinds)} kinds and {len(reached)} types from {schema['server']}")


if __name__ == "__main__":
    main()
