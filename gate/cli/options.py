"""The flags that several commands share, each with its help."""

from typing import Annotated, Literal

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
Format = Annotated[
    Literal["text", "json", "github", "sarif"],
    Option("--format", help="github and sarif are for shared logs, and repeat nothing that was found."),
]
