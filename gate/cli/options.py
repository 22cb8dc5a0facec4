"""The flags that several commands share, each with its help."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Option

To = Annotated[
    list[str] | None,
    Option("--to", metavar="RECIPIENT", help="An audience, context, address, remote or handle. Repeatable."),
]
Known = Annotated[list[str] | None, Option("--known", metavar="FILE", help="Text that every recipient already has.")]
Notes = Annotated[list[str] | None, Option("--notes", metavar="FILE", help="Editorial feedback given while drafting.")]
Allow = Annotated[list[str] | None, Option("--allow", metavar="ID", help="Release a rule or source for this run.")]
Channel = Annotated[
    Literal["email", "commit", "pr", "document", "chat", "code"] | None,
    Option("--channel", help="Where the text goes; it selects the built-in rules."),
]
Kind = Annotated[Literal["auto", "text", "mail", "html"], Option("--kind", help="How to read the draft.")]
PolicyPath = Annotated[str | None, Option("--policy", metavar="FILE", help="Use this policy alone.")]
Strict = Annotated[bool, Option("--strict", help="Block what would only be flagged.")]
User = Annotated[str | None, Option("--user", metavar="ID", help="Use this user's memory, and the common one.")]
Format = Annotated[
    Literal["text", "json", "github", "sarif"],
    Option("--format", help="github and sarif are for shared logs, and repeat nothing that was found."),
]
_DECLARED = {
    "to": To, "known": Known, "notes": Notes, "allow": Allow, "channel": Channel, "kind": Kind, "policy": PolicyPath,
    "format": Format, "strict": Strict, "user": User,
}  # fmt: skip


def with_flags_spelt_out(command: Callable[..., int], flags: type[Any]) -> Callable[..., int]:
    """Show typer the fields of a command's first parameter, which is the tuple `flags`, as options of their own."""
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=_DECLARED[name], default=None if default == () else default)
        for name, default in flags._field_defaults.items()
    ]

    def spelt_out(**values: Any) -> int:
        given = {name: value for name in flags._fields if (value := values.pop(name)) is not None}
        return command(flags(**given), **values)

    _, *own = signature(command).parameters.values()
    vars(spelt_out)["__signature__"] = Signature([*own, *shared])
    spelt_out.__doc__, spelt_out.__annotations__ = (
        command.__doc__,
        {each.name: each.annotation for each in [*own, *shared]},
    )
    return spelt_out
