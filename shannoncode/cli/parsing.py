"""Running a command line through click."""

import click

from shannoncode.cli.running import UsageError


class Group(click.Group):
    """Lists its commands in the order in which they are defined, and names them all if a word is none of them."""

    noun = "command"

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def matches(self, word: str, name: str) -> bool:
        return word == name

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        known = self.list_commands(ctx)
        names = [name for name in known if self.matches(args[0].lower(), name)]
        if len(names) != 1 and not ctx.resilient_parsing:  # a shell that is completing wants no error
            raise click.UsageError(f"there is no {self.noun} {args[0]!r}. Choose from {', '.join(known)}.")
        return super().resolve_command(ctx, [*names, *args[1:]] if len(names) == 1 else args)


def invoke(command: click.Command, name: str, usage_status: int) -> int:
    """Give the exit status."""
    try:
        return command.main(prog_name=name, standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return usage_status
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        if isinstance(error, click.NoSuchOption | click.MissingParameter) and error.ctx:
            message += f" See `{error.ctx.command_path} --help`."  # click names what it cannot parse, but no way out
        raise UsageError(message) from error
