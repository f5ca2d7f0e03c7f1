"""Finds the commands of a shell script whose failure cannot change its exit status.

The script is walked in order with the options that are set so far. Each command is visited with `lost`: None if the
script would fail with it, and otherwise the reason why not.
"""

from collections.abc import Sequence
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from podpath.policytest.lint import commands

_PARSER = Parser(Language(tree_sitter_bash.language()))
_GROUPS = ("program", "subshell", "compound_statement", "do_group", "else_clause")
_NO_STATEMENT = ("comment", "elif_clause", "else_clause")


class Loss(NamedTuple):
    cause: str
    fix: str


NO_ERREXIT = Loss("the script has no `set -e`, so only its last command counts", "start the script with `set -e`")
_PIPE = Loss("only the last command of a pipe counts", "use bash with `set -o pipefail`, or save the output first")
_NEGATED = Loss("`set -e` passes over a command after `!`", "write `if COMMAND; then exit 1; fi`")
_AND = Loss("`set -e` passes over a command before `&&`", "put the commands on lines of their own")
_OR = Loss("what follows `||` succeeds in its place", "remove the `||`, or end it with `exit 1`")
_IF = Loss("no branch of the `if` fails", "add `exit 1` to the branch that must not be taken")


class Finding(NamedTuple):
    row: int
    """Counted from 0 in the script."""
    command: str
    loss: Loss | None
    """None for a write that is expected to fail, with no look at why it did."""


def findings(script: str, shell_arguments: Sequence[str] = ()) -> list[Finding] | None:
    """None if the script does not parse, or nests too deeply."""
    root = _PARSER.parse(script.encode(errors="replace")).root_node
    if root.has_error:
        return None
    walk = _Walk(root)
    walk.set_options(shell_arguments)
    try:
        walk.visit(root, None)
    except RecursionError:
        return None
    return walk.found


class _Walk:
    def __init__(self, root: Node) -> None:
        self.found: list[Finding] = []
        self._errexit = self._pipefail = False
        functions = (each for each in commands.below(root) if each.type == "function_definition")
        self._functions = {commands.text(each.child_by_field_name("name")): each for each in functions}
        self._entered: set[str] = set()

    def set_options(self, words: Sequence[str]) -> None:
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word[:1] in ("-", "+") and not word.startswith("--"):
                named = following if word.endswith("o") else ""
                if "e" in word or named == "errexit":
                    self._errexit = word[0] == "-"
                if named == "pipefail":
                    self._pipefail = word[0] == "-"

    def visit(self, node: Node, lost: Loss | None) -> None:
        """`lost` is about the node's own exit status; `set -e` may still end the script at a command inside it."""
        if node.type in _GROUPS:
            before = self._errexit, self._pipefail
            self._sequence(_statements(node), lost)
            if node.type == "subshell":
                self._errexit, self._pipefail = before
        elif handler := getattr(self, f"_{node.type}", None):
            handler(node, lost)

    def _sequence(self, statements: Sequence[Node], lost: Loss | None) -> None:
        for statement, following in zip(statements, [*statements[1:], None], strict=False):
            if statement.next_sibling and statement.next_sibling.type == "&":
                continue
            if following is None:
                self.visit(statement, lost)
            else:
                self.visit(statement, None if commands.reads_status(following) else NO_ERREXIT)

    def _command(self, node: Node, lost: Loss | None) -> None:
        name, *words = commands.words(node)
        if name == "set":
            self.set_options(words)
        elif name == "trap" and "ERR" in words:
            self._errexit = True
        elif name in self._functions:
            self._call(name, lost)
        elif lost and not (lost is NO_ERREXIT and self._errexit) and not commands.is_harmless(node):
            self._report(node, lost)

    def _test_command(self, node: Node, lost: Loss | None) -> None:
        if lost and not (lost is NO_ERREXIT and self._errexit):
            self._report(node, lost)

    def _call(self, name: str, lost: Loss | None) -> None:
        if name not in self._entered:
            self._entered.add(name)
            self.visit(self._functions[name].named_children[-1], lost)
            self._entered.remove(name)

    def _redirected_statement(self, node: Node, lost: Loss | None) -> None:
        """The grammar puts what follows `<<EOF` on the same line inside the here-document's node."""
        body = node.named_children[0]
        rest = [child for each in node.children if each.type == "heredoc_redirect" for child in each.children]
        piped = next((each for each in rest if each.type == "pipeline"), None)
        operator = next((each for each in rest if each.type in ("&&", "||")), None)
        if piped:
            self._pipe([body, *piped.named_children], lost)
        elif operator and operator.next_named_sibling:
            self._pair(body, operator.type, operator.next_named_sibling, lost)
        else:
            self.visit(body, lost)

    def _pipeline(self, node: Node, lost: Loss | None) -> None:
        first, *rest = _statements(node)
        if first.type == "negated_command":
            self._negated([first.named_children[0], *rest], lost)
        else:
            self._pipe([first, *rest], lost)

    def _pipe(self, parts: Sequence[Node], lost: Loss | None) -> None:
        for index, part in enumerate(parts[:-1]):
            if not self._pipefail and not any(map(commands.judges_input, parts[index + 1 :])):
                self.visit(part, _PIPE)
            elif self._pipefail and not commands.judges_input(parts[-1]):
                self.visit(part, lost)
        self.visit(parts[-1], lost)

    def _negated_command(self, node: Node, lost: Loss | None) -> None:
        self._negated(node.named_children[:1], lost)

    def _negated(self, parts: Sequence[Node], lost: Loss | None) -> None:
        if lost:
            self._report(parts[0], _NEGATED if lost is NO_ERREXIT else lost)
        elif len(parts) == 1:
            self._expected_to_fail(parts[0])

    def _list(self, node: Node, lost: Loss | None) -> None:
        left, right = _statements(node)
        self._pair(left, next(each.type for each in node.children if each.type in ("&&", "||")), right, lost)

    def _pair(self, left: Node, operator: str, right: Node, lost: Loss | None) -> None:
        if operator == "&&" and commands.gives_up(right):
            self._expected_to_fail(left)
        elif operator == "||" and commands.can_fail(right):
            self.visit(left, None)
        elif commands.is_question(left):
            pass
        elif operator == "||":
            self.visit(left, _OR)
        else:
            self.visit(left, _AND if lost is NO_ERREXIT and self._errexit else lost)
        self.visit(right, lost)

    def _if_statement(self, node: Node, lost: Loss | None) -> None:
        clauses = [node, *(each for each in node.named_children if each.type in ("elif_clause", "else_clause"))]
        condition, then = _halves(node)
        if not any(commands.can_fail(statement) for clause in clauses for statement in _halves(clause)[1]):
            if not commands.is_question(condition[-1]):
                self._report(condition[-1], _IF)
        elif any(map(commands.gives_up, then)):
            self._expected_to_fail(condition[-1])
        for clause in clauses:
            self._sequence(_halves(clause)[1], lost)

    def _case_statement(self, node: Node, lost: Loss | None) -> None:
        for item in (each for each in node.named_children if each.type == "case_item"):
            patterns = item.children_by_field_name("value")
            self._sequence([each for each in _statements(item) if each not in patterns], lost)

    def _for_statement(self, node: Node, lost: Loss | None) -> None:
        """Every round but the last is followed by another."""
        self.visit(node.named_children[-1], lost or NO_ERREXIT)

    _while_statement = _c_style_for_statement = _for_statement

    def _expected_to_fail(self, node: Node) -> None:
        if commands.is_unexamined_write(node):
            self._report(node, None)

    def _report(self, node: Node, loss: Loss | None) -> None:
        finding = Finding(node.start_point.row, commands.label(node), loss)
        if finding not in self.found:
            self.found.append(finding)


def _statements(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type not in _NO_STATEMENT]


def _halves(clause: Node) -> tuple[list[Node], list[Node]]:
    """What comes before `then`, and what after it."""
    then = next((each.start_byte for each in clause.children if each.type == "then"), 0)
    statements = _statements(clause)
    return [each for each in statements if each.start_byte < then], [
        each for each in statements if each.start_byte > then
    ]
