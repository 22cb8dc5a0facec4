"""`gate memory`."""

import typer

memory = typer.Typer(help="Keep facts with the context they were learned in.", rich_markup_mode=None)
