"""Match conditions, which policies and webhooks share."""

from collections.abc import Iterable

from podpath.cel import Budget, Undecided
from podpath.engine.admission.expressions import Expression
from podpath.engine.admission.policy.environment import CONDITION, Environment
from podpath.engine.admission.policy.inputs import Failure, Inputs, OutOfBudget
from podpath.engine.admission.request import Request
from podpath.kube.gotext import aggregate
from podpath.kube.kinds import Resource
from podpath.kube.objects import Obj

_BUDGET = 2_500_000


class ConditionFailure(Failure):
    """`index` is that of the first condition that failed."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


def all_hold(conditions: Iterable[Expression], inputs: Inputs) -> bool:
    """A false condition decides, whatever the others do. Without one, this raises Undecided or ConditionFailure."""
    inputs.budget = Budget(_BUDGET)
    inputs["namespaceObject"] = None  # the API server has not fetched it yet
    failures: dict[int, str] = {}
    undecided = None
    for index, condition in enumerate(conditions):
        try:
            if inputs.evaluate(condition) is False:
                return False
        except Undecided as error:
            undecided = error
        except Failure as failure:
            failures[index] = str(failure)
        except OutOfBudget as error:
            raise ConditionFailure(str(error), index) from None
    if undecided:
        raise undecided
    if failures:
        raise ConditionFailure(aggregate(failures.values()), min(failures))
    return True


def rule_out(written: Iterable[Obj], request: Request, asked: Resource, seen: Resource) -> bool:
    """Whether a webhook's `matchConditions` are sure to keep this request from it."""
    conditions = [Environment().compile(each.get("expression", ""), CONDITION) for each in written]
    try:
        return not all_hold(conditions, Inputs(request, asked, seen))
    except (Undecided, Failure):
        return False
