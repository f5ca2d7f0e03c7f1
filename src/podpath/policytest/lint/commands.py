"""What single shell commands are for, as far as that decides whether their failure matters."""

from collections.abc import Iterator

from tree_sitter import Node

_HARMLESS = frozenset(
    {":", "true", "echo", "printf", "sleep", "set", "cd", "pwd", "date", "trap", "shift", "read", "mkdir", "rm", "kill"}
    | {"cat", "tee", "sed", "tr", "cut", "head", "tail", "sort", "uniq", "wc", "exit", "return", "break", "continue"}
)
"""Nobody tests a cluster by whether these succeed."""
_JUDGES = frozenset({"grep", "egrep", "fgrep", "rg", "diff", "cmp", "kubectl"})
"""These fail when their input is empty or wrong, so the failure of what feeds them is noticed."""
_QUESTIONS = frozenset({"test", "[", "command", "type", "which"})
_WRITES = frozenset({"annotate", "apply", "create", "delete", "label", "patch", "replace", "run", "scale", "set"})
_VERBS = _WRITES | {"auth", "describe", "get", "install", "rollout", "upgrade", "wait"}


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def below(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def words(command: Node) -> list[str]:
    """The program's name without its folder, and its arguments."""
    name = text(command.child_by_field_name("name")).rpartition("/")[2]
    return [name, *(text(each).strip("'\"") for each in command.children_by_field_name("argument"))]


def label(node: Node) -> str:
    """Such as `kubectl label`. Other arguments may be secret."""
    command = next((each for each in below(node) if each.type in ("command", "test_command")), None)
    if command is None or command.type == "test_command":
        return "[ ... ]"
    name, *arguments = words(command)
    return " ".join([name, *[each for each in arguments if each in _VERBS][:1]])


def is_harmless(command: Node) -> bool:
    return words(command)[0] in _HARMLESS


def is_question(node: Node) -> bool:
    """A test that steers the script, as in `[ -n "$DEBUG" ] && set -x`."""
    if node.type in ("negated_command", "redirected_statement"):
        return is_question(node.named_children[0])
    return node.type == "test_command" or (node.type == "command" and words(node)[0] in _QUESTIONS)


def gives_up(node: Node) -> bool:
    """Whether it says outright that the test has failed, or is a block that ends by saying so."""
    if node.type in ("compound_statement", "subshell", "list"):
        return any(map(gives_up, node.named_children[-1:]))
    name, *arguments = words(node) if node.type == "command" else [""]
    return name == "false" or (name in ("exit", "return") and arguments != ["0"])


def can_fail(node: Node) -> bool:
    """An assignment counts, since `|| failed=1` is how a script keeps a failure for later."""
    return any(
        each.type in ("test_command", "variable_assignment") or gives_up(each) or not is_harmless(each)
        for each in below(node)
        if each.type in ("command", "test_command", "variable_assignment")
    )


def reads_status(node: Node) -> bool:
    """Whether it looks at how the statement before it ended."""
    if node.type == "command" and words(node) in (["exit"], ["return"]):
        return True
    looks = any(text(each) in ("?", "PIPESTATUS") for each in below(node) if each.type.endswith("variable_name"))
    return looks and can_fail(node)


def judges_input(node: Node) -> bool:
    commands = (words(each) for each in below(node) if each.type == "command")
    return node.type == "while_statement" or any(
        name in _JUDGES or (name in ("jq", "yq") and not {"-e", "--exit-status"}.isdisjoint(arguments))
        for name, *arguments in commands
    )


def is_unexamined_write(node: Node) -> bool:
    """A kubectl command that changes something, and whose message goes nowhere that the script could read."""
    if node.type == "redirected_statement":
        files = (text(each.named_children[-1]) for each in node.named_children if each.type == "file_redirect")
        return set(files) <= {"/dev/null", "1", "2"} and is_unexamined_write(node.named_children[0])
    if node.type == "pipeline":
        return is_unexamined_write(node.named_children[-1])
    name, *arguments = words(node) if node.type == "command" else [""]
    return name == "kubectl" and next((each for each in arguments if each in _VERBS), "") in _WRITES
