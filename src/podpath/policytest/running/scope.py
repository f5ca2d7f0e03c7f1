"""The settings and bindings that a test hands down to its steps, and a step to its operations."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from podpath.policytest.expressions.evaluate import Context
from podpath.policytest.failures import Mistake, Unsupported
from podpath.policytest.suite import schema

_TIMEOUTS = {"apply": 5.0, "assert_": 30.0, "cleanup": 30.0, "delete": 15.0, "error": 30.0, "exec": 5.0}


@dataclass(frozen=True, slots=True)
class Scope:
    context: Context
    folder: Path
    namespace: str = ""
    timeouts: dict[str, float] = field(default_factory=_TIMEOUTS.copy)
    template: bool = True
    skip_delete: bool = False
    propagation: str = "Background"
    grace_period: int = 0

    def under(self, options: schema.Options) -> "Scope":
        self.require_own_cluster(options.cluster)
        timeouts = asdict(options.timeouts) if options.timeouts else {}
        grace = options.force_termination_grace_period if isinstance(options, schema.TestOptions) else None
        return replace(
            self,
            context=self.context.using(options.compiler),
            timeouts=self.timeouts | {name: seconds for name, seconds in timeouts.items() if seconds is not None},
            template=self.template if options.template is None else options.template,
            skip_delete=self.skip_delete if options.skip_delete is None else options.skip_delete,
            propagation=options.deletion_propagation_policy or self.propagation,
            grace_period=self.grace_period if grace is None else int(grace),
        )

    def require_own_cluster(self, cluster: str) -> None:
        if cluster and self.context.text(cluster):
            raise Unsupported("`cluster` is not supported: a test has one cluster, the engine or a lab")

    def bind(self, /, **values: Any) -> "Scope":
        return replace(self, context=self.context.bind(**values))

    def declare(self, bindings: Iterable[schema.Binding]) -> "Scope":
        """Each binding sees the ones before it."""
        scope = self
        for binding in bindings:
            scope = scope.bind(**resolved(binding, scope.context))
        return scope

    def timeout(self, action: schema.Action, kind: str) -> float:
        return self.timeouts[kind] if action.timeout is None else action.timeout

    def templates(self, action: schema.OnFile) -> bool:
        return self.template if action.template is None else action.template


def resolved(binding: schema.Binding, context: Context, value: Any = None) -> dict[str, Any]:
    name = context.text(binding.name)
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise Mistake(f"`{name}` cannot name a binding: use letters, digits and underscores")
    return {name: context.using(binding.compiler).fill(binding.value, value)}
