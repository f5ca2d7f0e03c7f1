"""Short ways to write the OpenAPI schema of a custom resource that podpath knows."""

from podpath.kube.objects import Obj

TEXT: Obj = {"type": "string"}
NUMBER: Obj = {"type": "integer"}
FLAG: Obj = {"type": "boolean"}
OPEN: Obj = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
QUANTITY: Obj = {
    "anyOf": [NUMBER, TEXT],
    "x-kubernetes-int-or-string": True,
    "pattern": r"^[+-]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$",
}


def fields(*required: str, **properties: Obj) -> Obj:
    return {"type": "object", "required": list(required), "properties": properties}


def listed(items: Obj, **limits: int) -> Obj:
    return {"type": "array", "items": items, **limits}


def mapped(values: Obj) -> Obj:
    return {"type": "object", "additionalProperties": values}


def choice(*values: str) -> Obj:
    return TEXT | {"enum": list(values)}


def ruled(schema: Obj, *rules: tuple[str, str]) -> Obj:
    """Each rule is a CEL expression and the message for when it does not hold."""
    return schema | {"x-kubernetes-validations": [{"rule": rule, "message": message} for rule, message in rules]}
