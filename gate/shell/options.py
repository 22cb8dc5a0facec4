"""Split a command's arguments into options and operands, by a table of roles from patterns/commands.toml."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gate.shell.model import command_table


class Option(NamedTuple):
    role: str
    flag: str
    value: str


class ParsedOptions(NamedTuple):
    given: Sequence[Option]
    operands: Sequence[str]

    def values(self, *roles: str) -> list[str]:
        return [option.value for option in self.given if option.role in roles]

    def last(self, role: str) -> str:
        return ["", *self.values(role)][-1]

    @property
    def first_operand(self) -> str:
        return "".join(self.operands[:1])

    def has(self, *roles: str) -> bool:
        return bool(self.values(*roles))


def parse_options(
    arguments: Sequence[str], table: Mapping[str, str], *, stop_at_operand: bool = False, abbreviated: bool = False
) -> ParsedOptions:
    """Read `--long=value`, `--long value`, `-s value` and clusters such as `-amText`.

    An option that the table lacks gets the role `unlisted`, and takes a value only after `=`.
    """
    roles = {flag: role for role, flags in table.items() for flag in flags.split()}
    switches = [*command_table("switches").split(), "unlisted"]
    given: list[Option] = []
    operands: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            operands += rest
        elif argument.startswith("--"):
            flag, equals, value = argument.partition("=")
            if abbreviated and flag not in roles:
                flag = next((known for known in roles if known.startswith(flag)), flag)
            role = roles.get(flag, "unlisted")
            if not (role in switches and value == "false"):
                given.append(Option(role, flag, value if equals or role in switches else next(rest, "")))
        elif argument.startswith("-") and argument != "-":
            for position, letter in enumerate(argument[1:], 2):
                role = roles.get(f"-{letter}", "unlisted")
                if role in switches:
                    given.append(Option(role, f"-{letter}", ""))
                    continue
                value = argument[position:] or ("" if role == "attached" else next(rest, ""))
                given.append(Option(role, f"-{letter}", value.removeprefix("=") if argument[position:] else value))
                break
        else:
            operands += [argument, *rest] if stop_at_operand else [argument]
    return ParsedOptions(given, operands)
