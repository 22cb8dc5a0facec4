"""Walk a shell command without running it, and list the programs that it would start.

Every branch is taken, since a send in any of them counts. The walk follows the working folder, variables, pipes and
the files that the command writes for its own later use.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from gate.errors import InputError
from gate.shell import effects
from gate.shell.expand import Expander
from gate.shell.model import FILE_START, HOLE, Call, Files, is_known, path_in, programs, within_limit, without_marks
from gate.shell.syntax import Script, Step, parse, steps_of
from gate.shell.wrappers import guessed_calls, inner_calls, script_of

MAX_COMMAND_BYTES = 4 << 20
MAX_DEPTH = 40
MAX_STEPS = 3_000
_MOST_ITEMS = 200  # of a loop or an array; a longer one is followed once, with unknown items
_TOO_DEEP = f"the command nests more than {MAX_DEPTH} deep; split it into simpler commands"
_BRANCHES = ("if_statement", "case_statement", "while_statement")
_WORDS = ("command_substitution", "process_substitution", "string", "concatenation", "expansion")
_SCRATCH = "/dev/fd/scratch-"


class Trace(NamedTuple):
    calls: Sequence[Call]
    changed: Sequence[str]  # paths
    doubtful: Sequence[str]  # scripts that may have been misread


def walk_command(command: str, folder: str, own_programs: Sequence[str] = ()) -> Trace:
    """`own_programs` are senders that the policy names."""
    walk = _Walk(folder, own_programs)
    walk.run_script(without_marks(command.replace("\0", ""), HOLE), "")
    return Trace(walk.calls, walk.changed, walk.doubtful)


class _Walk:
    def __init__(self, folder: str, own_programs: Sequence[str]) -> None:
        self.folder = folder
        self.own_programs = own_programs
        self.earlier_folders: list[str] = []
        self.variables: dict[str, str] = {}
        self.functions: dict[str, tuple[Script, Node]] = {}
        self.files = Files()
        self.calls: list[Call] = []
        self.changed: list[str] = []
        self.doubtful: list[str] = []
        self.steps = self.depth = self.substitutions = 0
        self.in_branch = False  # the step may not run at all

    def run_script(self, text: str, stdin: str) -> str:
        if len(text) > MAX_COMMAND_BYTES:
            raise InputError(f"the command is longer than {MAX_COMMAND_BYTES >> 20} MB; put its text in a file")
        script = parse(text)
        if script.doubtful:
            self.doubtful.append(text)
        return self._run(script, [script.root], stdin)

    def _run(self, script: Script, nodes: list[Node], stdin: str) -> str:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        outputs: list[str] = []
        after_test = False
        for step in steps_of(nodes):
            piped = step.operator in ("|", "|&") and outputs
            # After any other `&&` the command is meant to run, and if it does not, neither does the rest of the chain.
            optional = step.operator == "||" or (step.operator == "&&" and after_test)
            after_test = script.source.startswith((b"[", b"test ", b"grep "), step.node.start_byte)
            outer, self.in_branch = self.in_branch, self.in_branch or optional
            outputs.append(self._step(script, step, outputs.pop() if piped else stdin))
            self.in_branch = outer
        self.depth -= 1
        return within_limit(outputs)

    def _apart(self, script: Script, nodes: list[Node], stdin: str) -> str:
        """Run in a subshell, whose folder and variables end with it."""
        folder, variables = self.folder, dict(self.variables)
        output = self._run(script, nodes, stdin)
        self.folder, self.variables = folder, variables
        return output

    def _expander(self, script: Script) -> Expander:
        return Expander(script, self.folder, self.variables, self._substitute, self._scratch_file)

    def _substitute(self, script: Script, node: Node) -> str:
        inner = node.named_children
        if len(inner) == 1 and inner[0].type == "file_redirect":  # $(<file)
            return self._redirect(script, inner, HOLE)[0]
        self.substitutions += 1
        output = self._apart(script, inner, HOLE)
        self.substitutions -= 1
        return output

    def _scratch_file(self, content: str) -> str:
        path = f"{_SCRATCH}{len(self.files.written)}"
        self.files = self.files.after({path: content})
        return path

    def _step(self, script: Script, step: Step, stdin: str) -> str:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise InputError(f"the command has more than {MAX_STEPS:,} steps; split it into simpler commands")
        node = step.node
        own = [child for child in node.children if child.type.endswith("_redirect")]
        stdin, targets, more_words = self._redirect(script, own + step.redirects, stdin)
        if node.type == "command":
            output = self._command(script, node, more_words, stdin)
        else:
            output = self._compound(script, node, stdin)
        for name, appends, takes_output in targets:
            path = path_in(self.folder, name)
            before = self.files.existing(path) if appends else ""
            self._write({path: within_limit([before, output if takes_output else HOLE])})
        return "" if any(takes_output for _, _, takes_output in targets) else output

    def _redirect(
        self, script: Script, redirects: list[Node], stdin: str
    ) -> tuple[str, list[tuple[str, bool, bool]], list[str]]:
        """Return standard input, each file written as (name, appends, takes the output), and any words that follow."""
        targets, more_words = [], []
        for node in redirects:
            expander = self._expander(script)
            if node.type == "heredoc_redirect":
                stdin = expander.heredoc(node)
                more_words += expander.words(node.children_by_field_name("argument"))
            elif node.type == "herestring_redirect":
                stdin = expander.value(node.children[-1]) + "\n"
            elif words := expander.words(node.children_by_field_name("destination")):
                operator = next((child.type for child in node.children if not child.is_named), "")
                descriptor = script.text_of(node.children[0]) if node.children[0].is_named else ""
                more_words += words[1:]
                if operator == "<":
                    stdin = self.files.content(path_in(self.folder, words[0])) if descriptor in ("", "0") else stdin
                elif ">" in operator and words[0] and not (operator.endswith("&") and words[0].isdigit()):
                    targets.append((words[0], ">>" in operator, descriptor in ("", "1")))
        return stdin, targets, more_words

    def _write(self, contents: dict[str, str]) -> None:
        contents = {path: content for path, content in contents.items() if path != os.devnull}
        self.changed += contents
        if self.in_branch:  # the file may hold either text
            contents = {path: _either(self.files.existing(path), content) for path, content in contents.items()}
        self.files = self.files.after(contents)

    def _compound(self, script: Script, node: Node, stdin: str) -> str:
        kind, body = node.type, node.child_by_field_name("body")
        if kind == "variable_assignment":
            self._assign(script, node)
        elif kind == "function_definition" and body:
            self.functions[script.text_of(node.named_children[0])] = script, body
        elif kind == "unset_command":
            self.calls.append(Call(script.text_of(node).split(), self.folder, {}, "", self.files))
        elif kind == "subshell":
            return self._apart(script, node.children, stdin)
        elif kind == "for_statement" and body and (variable := node.child_by_field_name("variable")):
            outputs = []
            values = self._expander(script).words(node.children_by_field_name("value"))
            for value in values if 0 < len(values) <= _MOST_ITEMS else [HOLE]:
                self.variables[script.text_of(variable)] = value if FILE_START not in value else HOLE
                outputs.append(self._run(script, body.children, stdin))
            return within_limit(outputs)
        elif kind in _WORDS:
            self._expander(script).value(node)
        elif node.named_child_count:
            outer, self.in_branch = self.in_branch, self.in_branch or kind in _BRANCHES
            inner = [child for child in node.children if not child.type.endswith("_redirect")]
            output = self._run(script, inner, stdin)
            self.in_branch = outer
            return output
        return ""

    def _assign(self, script: Script, node: Node) -> None:
        expander, value_node = self._expander(script), node.child_by_field_name("value")
        name, appends = script.text_of(node.children[0]), any(child.type == "+=" for child in node.children)
        if value_node and value_node.type == "array":
            self._set_list(name, expander.words(value_node.named_children), appends=appends)
            return
        value = expander.assigned(node)
        if appends:
            value = within_limit([self.variables.get(name, HOLE), value])
        elif self.in_branch:
            value = _either(self.variables.get(name), value)
        self.variables[name] = value
        self.calls.append(Call((), self.folder, {name: value}, "", self.files))

    def _set_list(self, name: str, values: Sequence[str], *, appends: bool = False) -> None:
        first = int(self.variables.get(f"{name}[#]", 0)) if appends else 0
        if first + len(values) > _MOST_ITEMS:
            first, values = 0, [HOLE]
        self.variables |= {f"{name}[{index}]": value for index, value in enumerate(values, first)}
        self.variables[f"{name}[#]"] = str(first + len(values))

    def _set_arguments(self, values: Sequence[str]) -> None:
        self.variables |= {str(number): value for number, value in enumerate(values[:9], 1)}
        self._set_list("@", values)

    def _command(self, script: Script, node: Node, more_words: list[str], stdin: str) -> str:
        expander, own = self._expander(script), {}
        nodes: list[Node] = []
        for child in node.children:
            if child.type == "variable_assignment" and not nodes:
                own[script.text_of(child.children[0])] = expander.assigned(child)
            elif child.type != "comment" and not child.type.endswith("_redirect"):
                nodes.append(child)
        words = [*expander.words(nodes), *more_words]
        return self._start(Call(words, self.folder, self.variables | own, stdin, self.files), 0)

    def _start(self, call: Call, wrapped: int) -> str:
        if wrapped > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        self.calls.append(call)
        program, arguments = call.program, call.arguments[1:]
        if program in self.functions:
            # Inside itself, the name is taken for the program that the function wraps, which also ends recursion.
            script, body = function = self.functions.pop(program)
            self._set_arguments(arguments)
            output = self._run(script, [body], call.stdin)
            self.functions[program] = function
            return output
        if inner := inner_calls(call):
            return within_limit([self._start(each, wrapped + 1) for each in inner])
        if (nested := script_of(call)) is not None:
            return self._nested(call, *nested)
        if program in ("cd", "pushd", "popd"):
            self._change_folder(program, effects.operands_of(call))
        elif program == "read":
            self.variables |= dict.fromkeys(effects.operands_of(call)[-1:], call.stdin.rstrip("\n"))
        elif program == "mktemp":
            return self._scratch_file("")
        elif program == "git" and self.substitutions and effects.is_history_query(call):
            return effects.logged_messages(call)
        else:
            for guessed in guessed_calls(call, self.own_programs):
                self._start(guessed, wrapped + 1)
            self._apply(call)
        return effects.output_of(call)

    def _nested(self, call: Call, text: str, arguments: Sequence[str]) -> str:
        folder, variables = self.folder, self.variables
        if call.program in ("eval", "source", "."):
            return self.run_script(text, call.stdin)
        self.folder, self.variables = call.folder, dict(call.variables)
        self._set_arguments(arguments)
        output = self.run_script(text, call.stdin)
        self.folder, self.variables = folder, variables
        return output

    def _change_folder(self, program: str, operands: list[str]) -> None:
        here = self.folder
        if program == "popd" or operands == ["-"]:
            self.folder = self.earlier_folders.pop() if self.earlier_folders else HOLE
        else:
            self.folder = os.path.normpath(path_in(here, operands[0] if operands else os.path.expanduser("~")))
        if program != "popd":
            self.earlier_folders.append(here)

    def _apply(self, call: Call) -> None:
        changed = effects.changed_files(call)
        self._write(changed)
        if effects.may_move_history(call):
            self.files = self.files._replace(history_moved=True)
        if changed or not call.arguments or call.program in (*programs("read_only", "silent"), "gh", "glab"):
            return
        # Any other program may rewrite a file that it is given, or make a new one.
        named = [] if call.program in programs("keep_their_files", "changes_in_place") else call.arguments[1:]
        paths = [path_in(call.folder, word.rpartition("=")[2]) for word in named if is_known(word)]
        self.files = self.files.after(dict.fromkeys(paths, HOLE), others_possible=call.program != "git")


def _either(one: str | None, other: str) -> str:
    return other if not one or one in other else within_limit([one, "\n\n", other])
