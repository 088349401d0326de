"""shannoncode table"""

from typing import Any

import click

import shannoncode as sc
from shannoncode.cli import options


@click.command("table")
@click.argument("file", type=options.FILE)
@click.option("--target", metavar="COLUMN", help="Rank the other columns by what they say about this one.")
@click.option("--numeric", metavar="COLUMN", multiple=True, help="A column to bin as numbers.  [default: detected]")
@click.option("--categorical", metavar="COLUMN", multiple=True, help="A column of codes, which is not binned.")
@click.option("--drop-missing", is_flag=True, help="Leave missing values out, instead of counting them as a symbol.")
@click.option("--missing", metavar="WORD", multiple=True, help="A word for a missing value, in place of NA, NULL, etc.")
@click.option("--separator", metavar="CHARACTER", help="What parts the cells, such as ';' or tab.  [default: detected]")
@click.option("--header", metavar="LINE", type=int, help="The header's line, or 0 for none.  [default: detected]")
@click.option(
    "--quoting", metavar="STYLE", help="How quotes are escaped: double, backslash or none.  [default: detected]"
)
@click.option("--skip", metavar="LINE", type=int, multiple=True, help="A line to leave out, such as units or a total.")
@click.option("--all-rows", is_flag=True, help="Count empty rows and repeats of the header.")
@click.option("--as-text", is_flag=True, help="Keep spellings of a number apart, such as 3.1 and 3.10.")
@click.option("--orient", metavar="LAYOUT", help="The JSON's layout: records, columns or index.  [default: detected]")
@click.option("--encoding", metavar="NAME", help="The text's encoding.  [default: detected]")
@options.as_json
def command(file: str, missing: tuple[str, ...], as_json: bool, **choices: Any) -> None:
    """Measure each column of a table.

    FILE is CSV, TSV, JSON or Parquet, or - for standard input.

    \b
    Example:
      shannoncode table corpora/table.csv --target sailed
    """
    options.show(sc.measure_table(file, missing=missing or None, **choices), as_json, "table")
