"""The columns of a table, each with its entropy and what it says about the target."""

from shannoncode.analysis.table import ColumnMeasure, TableMeasure
from shannoncode.render.document import Heading, Paragraph, Part, Table, view


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"


def _row(column: ColumnMeasure, target: str | None) -> list[str]:
    gains = [] if target is None else [_number(column.information_gain), _number(column.gain_ratio)]
    remark = "target" if column.name == target else "identifier?" if column.looks_like_identifier else ""
    return [column.name, f"{column.distinct:,}", f"{column.missing:,}", _number(column.entropy), *gains, remark]


def _explanation(table: TableMeasure) -> str:
    sentences = []
    if table.target is not None:
        sentences.append(
            f"Gain is what knowing a column saves of the {table.columns[-1].entropy:.4f} bits a row that"
            f" {table.target} takes. Gain ratio is the gain for each bit of the column's own entropy."
        )
    if any(column.looks_like_identifier and column.name != table.target for column in table.columns):
        doubt = "" if table.target is None else ", so its gain says nothing about new rows"
        sentences.append(f"A column marked identifier? differs in nearly every row{doubt}.")
    if any(column.missing for column in table.columns):
        sentences.append(f"Missing values {'are left out' if table.drop_missing else 'count as one more symbol'}.")
    return " ".join([*sentences, *table.notes])


@view.register
def _(table: TableMeasure) -> list[Part]:
    gains = [] if table.target is None else ["Gain\nbits/row", "Gain ratio\nbits/bit"]
    rows = [_row(column, table.target) for column in table.columns]
    titles = ["Column", "Distinct\nvalues", "Missing\nrows", "Entropy\nbits/row", *gains, "Remark"]
    explanation = _explanation(table)
    return [
        Heading(f"{table.path}: {table.rows:,} {'row' if table.rows == 1 else 'rows'}"),
        Table(titles, rows, "<" + ">" * (len(titles) - 2) + "<"),
        *([Paragraph(explanation)] if explanation else []),
    ]
