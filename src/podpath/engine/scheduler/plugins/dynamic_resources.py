"""A pod goes only where its ResourceClaims are allocated, or can be. No pod is preempted for its devices."""

from typing import Self

from msgspec import structs

from podpath.engine.devices.extended import uses_devices
from podpath.engine.nodes.table import Ints
from podpath.engine.scheduler.plugin import Context, Plugin, Rejection, Rows, scaled_to_best


class DynamicResources(Plugin):
    name = "DynamicResources"
    first_reason_only = True

    def __init__(self, context: Context) -> None:
        from podpath.engine.scheduler.plugins.device_fit import Fit

        super().__init__(context)
        self.fit = Fit(context)
        self._rejections = self.fit.rejections()
        self.may_abort = any(each.aborts for each in self._rejections)

    @classmethod
    def for_pod(cls, context: Context) -> Self | None:
        applies = uses_devices(context.store, context.shape) and context.store.settings.version.has_dynamic_resources
        return cls(context) if applies else None

    def filter(self, rows: Rows) -> list[Rejection]:
        return [structs.replace(each, nodes=each.nodes[rows]) for each in self._rejections]

    def score(self, rows: Ints) -> Ints | None:
        raw = self.fit.preferences(rows) if self.context.store.settings.version.minor >= 35 else None
        return None if raw is None else scaled_to_best(raw)

    def reserve(self, row: int) -> None:
        self.fit.reserve(row)
