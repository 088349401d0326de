"""`shannoncode decompress`."""

from typing import Any

import click

from shannoncode.cli import options, scheduler
from shannoncode.cli.running import Log


@click.command("decompress", short_help="Restore .shz files.")
@click.argument("files", nargs=-1, type=options.FILE)
@options.recover
@options.model
@options.destination
@options.threads
@options.memory_limit
@scheduler.option
def command(
    files: tuple[str, ...],
    recover: bool,
    model: str | None,
    threads: int,
    memory_limit: int | None,
    address: str | None,
    **to: Any,
) -> int:
    """Restore each FILE.shz to FILE, or standard input to standard output.

    \b
    Examples:
      shannoncode decompress notes.txt.shz
      shannoncode decompress --model english.shm -c message.shz
    """
    from shannoncode.api.compressing import decompression
    from shannoncode.cli.filtering import Destination, convert
    from shannoncode.container.converting import recovery
    from shannoncode.container.decoding import Decoder

    decoder = Decoder(model, threads, memory_limit)
    if recover:
        if address:
            raise click.UsageError("--recover reads a file from end to end on this machine. Leave out --scheduler.")
        log = Log()
        return convert(recovery(decoder, log.damage), files, Destination(**to), model, log)
    with scheduler.connected(address, files) as (client, sources):
        return convert(decompression(decoder, client), sources, Destination(**to), model)
