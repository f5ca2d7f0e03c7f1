"""Something that Kueue holds back, with the ways to point at it and to make it ask for less."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import structs

from podpath.addons.kueue import devices, names
from podpath.addons.kueue.configuration import settings_of
from podpath.addons.kueue.demand import expected_spec, requests_of
from podpath.addons.kueue.flavors import Shortfall
from podpath.addons.kueue.workload import Submission
from podpath.diagnose import amounts
from podpath.diagnose.cause import Cause, Harm, Mark, Remedy, name
from podpath.diagnose.causes import operated, rollouts
from podpath.diagnose.context import DiagnosisContext
from podpath.diagnose.trail import role_at
from podpath.diagnose.written import Written
from podpath.engine.operators.traced import Made
from podpath.engine.state.documents import SOURCES
from podpath.kube.document import Document
from podpath.kube.objects import FieldPath, Key, Obj
from podpath.report import Severity


@dataclass(frozen=True)
class Applicant:
    context: DiagnosisContext
    key: Key
    """The key of the object that a person wrote, such as the Job."""
    submission: Submission
    message: str | None = None

    def cause(
        self,
        code: str,
        trouble: str,
        marks: tuple[Mark, ...] = (),
        notes: tuple[str, ...] = (),
        remedies: tuple[Remedy, ...] = (),
        *,
        severity: Severity = "error",
        root: Key | None = None,
    ) -> Cause:
        summary, marks = f"{name(self.key)} {trouble}", marks or (self.label_mark(names.QUEUE_NAME, ""),)
        return Cause(code, self.key, summary, "queue", marks, notes, remedies, self.message, severity, root=root)

    def template(self, pod_set: int = 0) -> Written:
        sets = self.submission.pod_sets
        source = self.context.store.read(SOURCES).get(self.key) or (sets[pod_set].source if sets else None)
        return Written(*source) if source else Written(Document({"apiVersion": "v1", "kind": self.key.bare_kind}))

    def spec(self, pod_set: int) -> Obj:
        return expected_spec(self.context.store, self.key.namespace, self.submission.pod_sets[pod_set].spec)

    def requests(self, pod_set: int) -> dict[str, int]:
        """Of one pod, as Kueue counts them."""
        return requests_of(self.context.store, self.key.namespace, self.submission.pod_sets[pod_set])

    def in_full(self, shortfall: Shortfall) -> Shortfall:
        """Kueue stops at the first pod set that does not fit. This adds the later ones, and names the largest."""
        resource, sets = shortfall.slot.resource, self.submission.pod_sets
        totals = [each.count * (self.requests(i) | {"pods": 1}).get(resource, 0) for i, each in enumerate(sets)]
        if (
            sum(totals[: shortfall.pod_set + 1]) != shortfall.wanted
        ):  # some of them are in another flavor, or run already
            return shortfall
        return structs.replace(
            shortfall, wanted=sum(totals), pod_set=max(reversed(range(len(sets))), key=totals.__getitem__)
        )

    def label_place(self, label: str) -> tuple[Written, FieldPath]:
        """Kueue's labels are on the object itself, or on the template of what it makes."""
        template, path = self.template(), ("metadata", "labels", label)
        holders = [Written(template.document, template.base[:depth]) for depth in (0, 2, len(template.base))]
        if isinstance(template.document, Made) and (own := self.context.written(self.key)):
            holders.insert(0, own)
        return next((each for each in holders if each.get(*path) is not None), holders[0]), path

    def label_mark(self, label: str, text: str) -> Mark:
        holder, path = self.label_place(label)
        unwritten = holder.get(*path) is None and label == names.QUEUE_NAME
        return holder.mark(path, "it names no queue, so the LocalQueue named default takes it" if unwritten else text)

    def request_marks(self, pod_set: int, resource: str) -> tuple[Mark, ...]:
        written, count = self.template(pod_set), self.submission.pod_sets[pod_set].count
        if resource == "pods":
            return (written.mark(("spec",), f"each of {count} pods counts"),)
        each = amounts.of(resource, self.requests(pod_set).get(resource, 0))
        label = f"{count} pods ask for {each} each" if count > 1 else f"it asks for {each}"
        if isinstance(written.document, Made):
            label = f"{written.document.role}: {label}"
        if (role := role_at(self.context, self.key, written)) and resource in role.dials:
            return (operated.dial_mark(written, role, resource, label),)
        paths = list(amounts.shares(self.spec(pod_set), "requests", resource))[:1]
        if not paths:
            return self._derived_marks(pod_set, resource, label)
        return tuple(amounts.amount_marks(self.context, written, self.key.namespace, paths[0], label))

    def _derived_marks(self, pod_set: int, resource: str, label: str) -> tuple[Mark, ...]:
        """For a name that only Kueue's configuration gives, to claimed devices or to another resource."""
        store, written = self.context.store, self.template(pod_set)
        for entry, template, option in devices.requests_in(store, self.key.namespace, self.spec(pod_set)):
            mapping = settings_of(store).resources.mapping_of(option.device_class.name)
            if mapping and mapping.name == resource:
                counted = self.context.marks(template, ("spec", *option.path), f"Kueue counts these as {resource}")
                return written.mark(("spec", "resourceClaims", entry), label), *counted
        return (written.mark(("spec", "containers", 0, "resources"), f"by Kueue's configuration, {label}"),)

    def ask_for_less(self, reasons: list[Shortfall]) -> Iterator[Remedy]:
        """`reasons` are one flavor's shortfalls."""
        index = reasons[0].pod_set
        pod_set, written = self.submission.pod_sets[index], self.template(index)
        requests = self.requests(index) | {"pods": 1}
        excess = {each.slot.resource: each.wanted - each.room for each in reasons}
        fewer = min(pod_set.count - -(-over // max(requests.get(each, 0), 1)) for each, over in excess.items())
        yield from self.fewer_pods(index, fewer)
        role = role_at(self.context, self.key, written)
        for resource, over in excess.items():
            asked = requests.get(resource, 0)
            target = amounts.rounded_down(resource, asked - -(-over // max(pod_set.count, 1)))
            if target <= 0 or resource == "pods":
                continue
            if role and resource in role.dials:
                yield from operated.turned_down(written, role, resource, asked - target)
            elif amounts.total(self.spec(index), "requests", resource) == asked:
                yield from amounts.lower_request(written, self.spec(index), resource, target)

    def fewer_pods(self, pod_set: int, count: int) -> Iterator[Remedy]:
        written = self.template(pod_set)
        if role := role_at(self.context, self.key, written):
            yield from operated.fewer(written, role, count)
        elif self.key.kind != "Deployment":
            yield from rollouts.fewer_pods(self.key, Written(written.document), count)

    def change(self, key: Key, path: FieldPath, value: object, summary: str, cost: str) -> tuple[Remedy, ...]:
        """A remedy that edits a queue object, if that is written anywhere."""
        written = self.context.written(key)
        return (Remedy(summary, cost, Harm.CLUSTER, (written.edit(path, value),)),) if written else ()
