"""The `shannoncode` command, which hands over to a subcommand."""

import importlib

import click

from shannoncode import __version__
from shannoncode.cli.parsing import Group, invoke
from shannoncode.cli.running import run

_USAGE_STATUS = 2
COMMANDS = (
    "entropy",
    "report",
    "compress",
    "decompress",
    "inspect",
    "train",
    "compare",
    "table",
    "ent",
    "code",
    "trace",
    "joint",
    "markov",
    "bounds",
)


class _Commands(Group):
    """Imports only the subcommand that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__package__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", prog_name="shannoncode")
def shannoncode() -> None:
    """Entropy is the minimum code length: measure it, code down to it, and account for every bit.

    \b
    Example:
      shannoncode report notes.txt
    """


def main() -> None:
    run(lambda: invoke(shannoncode, "shannoncode", _USAGE_STATUS), _USAGE_STATUS)
