"""The container processes that runc, or the kernel, will not start."""

from collections.abc import Iterator
from posixpath import join

from podpath.engine.kubelet.container import Container, Mount, absolute
from podpath.engine.state.reason import Reason
from podpath.kube.gotext import byte_length, quote
from podpath.kube.objects import FieldPath, dig
from podpath.kube.privacy import has_withheld_part

LONGEST_WORD = 131_071
"""Linux takes no argument, and no `NAME=value`, of more bytes than this."""


class BadProgram(Reason, frozen=True, kw_only=True):
    """`path` leads to the item of `command` that names the program."""

    program: str


class BadVariable(Reason, frozen=True, kw_only=True):
    container: str
    variable: str


def refusals(container: Container) -> Iterator[Reason]:
    folder = str(container.spec.get("workingDir") or "/")
    if not folder.startswith("/"):
        yield Reason("working-dir-relative", "Cwd must be an absolute path", (*container.path, "workingDir"))
    yield from _of_variables(container)
    for index, word in enumerate(container.words):
        if byte_length(word) > LONGEST_WORD:
            yield Reason("argument-too-long", "exec ...: argument list too long", container.word_path(index))
    if container.command:
        yield from of_program(container, container.command[0], (*container.path, "command", 0))


def _of_variables(container: Container) -> Iterator[BadVariable]:
    for name, value in container.env.items():
        if "\0" in value:
            code, message = "variable-has-nul", f"invalid environment variable {quote(name)}: contains nul byte (\\x00)"
        elif len(value) * 4 > LONGEST_WORD and byte_length(f"{name}={value}".replace("\ufffd", "?")) > LONGEST_WORD:
            code, message = "variable-too-long", "exec ...: argument list too long"
        else:
            continue
        path = container.resolution.variables[container.name][name].path
        yield BadVariable(code, message, path, container=container.name, variable=name)


def locate(container: Container, program: str) -> tuple[Mount, str] | None:
    """The mount that a program lies in, and its name there. None if it is the image's, or is found through PATH."""
    folder = container.spec.get("workingDir") or ""
    if "/" not in program or len(program.split()) > 1 or "$(" in program or not join(folder, program).startswith("/"):
        return None
    path = absolute(join(folder, program))
    mount = container.mount_over(path)
    return (mount, mount.entry(path)) if mount and mount.at != "/" else None


def of_program(container: Container, program: str, path: FieldPath) -> Iterator[BadProgram]:
    """Only a program in a volume that the kubelet writes can be judged."""
    if not program:
        yield BadProgram("program-empty", 'exec: "": executable file not found in $PATH', path, program="")
    if (found := locate(container, program)) is None or not found[0].source:
        return
    mount, entry = found
    content = mount.files[entry].content if entry in mount.files else b""
    if mount.is_known and entry not in mount.files and not mount.has(entry):
        code, message = "program-missing", f"exec: {quote(program)}: stat {program}: no such file or directory"
    elif entry not in mount.files and mount.has(entry):
        code, message = "program-is-folder", f"exec: {quote(program)}: is a directory: permission denied"
    elif not mount.mode(entry) & _run_bits(container):
        code, message = "program-not-executable", f"exec: {quote(program)}: permission denied"
    elif content.startswith(b"#!") and _interpreter(content).endswith(b"\r"):
        code, message = "script-has-crlf", f"exec {program}: no such file or directory"
    elif _is_text(content) and not content.startswith(b"#!"):
        code, message = "script-without-shebang", f"exec {program}: exec format error"
    else:
        return
    yield BadProgram(code, message, path, program=program)


def _run_bits(container: Container) -> int:
    """The files belong to root, and to the pod's `fsGroup` if it has one."""
    if not (container.security("runAsUser") or container.security("runAsNonRoot")):
        return 0o111
    is_outsider = container.security("runAsGroup") and dig(container.pod, "spec", "securityContext", "fsGroup") is None
    in_root_group = 0 in (dig(container.pod, "spec", "securityContext", "supplementalGroups") or ())
    return 0o001 if is_outsider and not in_root_group else 0o011


def _interpreter(script: bytes) -> bytes:
    return script.partition(b"\n")[0][2:].strip(b" \t").partition(b" ")[0]


def _is_text(content: bytes) -> bool:
    return bool(content) and b"\0" not in content and not has_withheld_part(content[:80].decode(errors="replace"))
