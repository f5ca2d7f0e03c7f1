"""The fields of Chainsaw's Test, StepTemplate and Configuration. A field that is not here is an error."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from podpath.kube.objects import Obj

Compiler = Literal["jp", "cel"]
Propagation = Literal["Orphan", "Background", "Foreground"]


class Seconds(float):
    """Written as a Go duration, such as `1m30s`."""


class _Strict(Struct, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    pass


class Binding(_Strict):
    name: str
    value: Any
    compiler: Compiler | None = None


class Output(Binding):
    match: Any = None


class Expectation(_Strict):
    check: Obj
    match: Any = None


class Timeouts(_Strict):
    apply: Seconds | None = None
    assert_: Seconds | None = field(default=None, name="assert")
    cleanup: Seconds | None = None
    delete: Seconds | None = None
    error: Seconds | None = None
    exec: Seconds | None = None


class Action(_Strict, kw_only=True):
    timeout: Seconds | None = None
    cluster: str = ""
    clusters: Obj | None = None


class Bound(Action, kw_only=True):
    bindings: tuple[Binding, ...] = ()


class OnFile(Bound, kw_only=True):
    file: str = ""
    template: bool | None = None


class Check(OnFile):
    """`assert` and `error`."""

    resource: Obj | None = None


class Write(OnFile):
    """`apply`, `create` and `update`."""

    resource: Obj | None = None
    dry_run: bool = False
    expect: tuple[Expectation, ...] = ()
    outputs: tuple[Output, ...] = ()


class Patch(Write):
    subresource: str = ""


class Reference(_Strict):
    api_version: str
    kind: str
    namespace: str = ""
    name: str = ""
    labels: dict[str, str] | None = None


class Delete(OnFile):
    ref: Reference | None = None
    expect: tuple[Expectation, ...] = ()
    deletion_propagation_policy: Propagation | None = None


class Process(Bound, kw_only=True):
    check: Obj | None = None
    env: tuple[Binding, ...] = ()
    outputs: tuple[Output, ...] = ()
    work_dir: str = ""
    skip_log_output: bool = False
    skip_command_output: bool = False


class Script(Process):
    content: str = ""
    shell: str = "sh"
    shell_args: tuple[str, ...] = ()


class Command(Process):
    entrypoint: str
    args: tuple[str, ...] = ()


class Selection(Action, kw_only=True):
    namespace: str = ""
    name: str = ""
    selector: str = ""


class Events(Selection):
    format: str = ""


class PodLogs(Selection):
    container: str = ""
    tail: int | None = None


class Get(Selection):
    api_version: str
    kind: str
    format: str = ""


class Describe(Selection):
    api_version: str
    kind: str
    show_events: bool = True


class Condition(_Strict):
    name: str
    value: str = "true"


class JsonPath(_Strict):
    path: str
    value: str | None = None


class WaitFor(_Strict):
    creation: Obj | None = None
    deletion: Obj | None = None
    condition: Condition | None = None
    json_path: JsonPath | None = None


class Wait(Get, kw_only=True):
    for_: WaitFor = field(name="for")


class Sleep(Action):
    duration: Seconds


class Proxy(Get):
    port: str = ""
    path: str = ""
    outputs: tuple[Output, ...] = ()


class Aftermath(_Strict):
    """An entry of `catch`, `finally` or `cleanup`."""

    description: str = ""
    compiler: Compiler | None = None
    command: Command | None = None
    delete: Delete | None = None
    describe: Describe | None = None
    events: Events | None = None
    get: Get | None = None
    pod_logs: PodLogs | None = None
    script: Script | None = None
    sleep: Sleep | None = None
    wait: Wait | None = None


class Operation(Aftermath):
    """An entry of `try`."""

    continue_on_error: bool = False
    apply: Write | None = None
    assert_: Check | None = field(default=None, name="assert")
    create: Write | None = None
    error: Check | None = None
    patch: Patch | None = None
    proxy: Proxy | None = None
    update: Write | None = None


class Options(_Strict):
    """What a configuration, a test and a step can each set for everything inside them."""

    timeouts: Timeouts | None = None
    skip_delete: bool | None = None
    template: bool | None = None
    compiler: Compiler | None = None
    deletion_propagation_policy: Propagation | None = None
    cluster: str = ""
    clusters: Obj | None = None
    catch: tuple[Aftermath, ...] = ()


class With(_Strict):
    bindings: tuple[Binding, ...] = ()


class Use(_Strict):
    template: str
    with_: With = field(default_factory=With, name="with")


class StepTemplate(_Strict):
    try_: tuple[Operation, ...] = field(name="try")
    bindings: tuple[Binding, ...] = ()
    catch: tuple[Aftermath, ...] = ()
    finally_: tuple[Aftermath, ...] = field(default=(), name="finally")
    cleanup: tuple[Aftermath, ...] = ()


class Step(Options):
    name: str = ""
    description: str = ""
    use: Use | None = None
    bindings: tuple[Binding, ...] = ()
    try_: tuple[Operation, ...] = field(default=(), name="try")
    finally_: tuple[Aftermath, ...] = field(default=(), name="finally")
    cleanup: tuple[Aftermath, ...] = ()


class Scenario(_Strict):
    name: str = ""
    bindings: tuple[Binding, ...] = ()


class TestOptions(Options):
    """What both a configuration and a test can set."""

    fail_fast: bool | None = None
    namespace: str = ""
    namespace_template: Obj | None = None
    namespace_template_compiler: Compiler | None = None
    fast_namespace_deletion: bool | None = None
    force_termination_grace_period: Seconds | None = None
    delay_before_cleanup: Seconds | None = None


class Test(TestOptions, kw_only=True):
    steps: Annotated[tuple[Step, ...], Meta(min_length=1)]
    description: str = ""
    skip: bool = False
    concurrent: bool = True
    scenarios: tuple[Scenario, ...] = ()
    bindings: tuple[Binding, ...] = ()


class Configuration(TestOptions):
    """Version v1alpha1, which v1alpha2 is converted to."""

    test_file: str = "chainsaw-test"
    include_test_regex: str = ""
    exclude_test_regex: str = ""
    full_name: bool = False
    parallel: int | None = None
    repeat_count: int = 1
    report_format: str = ""
    report_path: str = ""
    report_name: str = ""
