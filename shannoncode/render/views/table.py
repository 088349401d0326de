"""The columns of a table, each with its entropy and what it says about the target."""

from shannoncode.analysis.table import ColumnMeasure, TableMeasure
from shannoncode.render.document import Heading, Paragraph, Part, Table, view
from shannoncode.render.text import amount, formatted


def _gains(column: ColumnMeasure, table: TableMeasure) -> list[str]:
    """Between measurements, the plug-in figures count little but the rows, so they are not shown."""
    if table.target is None:
        return []
    plug_in = () if table.columns[-1].bins else (column.information_gain, column.gain_ratio)
    return [formatted(gain, ".4f") for gain in (column.adjusted_gain, *(None if column.bins else g for g in plug_in))]


def _is_doubtful(column: ColumnMeasure, table: TableMeasure) -> bool:
    return column.looks_like_identifier and not column.bins and column.name != table.target


def _row(column: ColumnMeasure, table: TableMeasure) -> list[str]:
    role = "target" if column.name == table.target else "identifier?" if _is_doubtful(column, table) else ""
    remark = ", ".join(filter(None, [role, f"{column.bins} bins" if column.bins else ""]))
    sizes = [f"{column.distinct:,}", f"{column.missing:,}"]
    return [column.name, *sizes, f"{column.entropy:.4f}", *_gains(column, table), remark]


def _explanation(table: TableMeasure) -> str:
    sentences = []
    if table.target is not None:
        bins = table.columns[-1].bins
        sentences.append(
            f"Adjusted gain is what knowing a column saves of the {table.target_entropy:.4f} bits a row that"
            f" {table.target} takes{f' in {bins} bins' if bins else ''}, less what it would save by chance."
        )
        if any(any(_gains(column, table)[1:]) for column in table.columns):
            sentences.append("Plug-in gain includes chance, and gain ratio divides it by the column's own entropy.")
    if any(column.bins for column in table.columns):
        sentences.append(
            "Numbers and dates are put in bins of equal frequency. If a column holds codes, pass --categorical."
        )
    if any(_is_doubtful(column, table) for column in table.columns):
        sentences.append("A column marked identifier? differs in nearly every row.")
    if any(column.missing for column in table.columns):
        sentences.append(f"Missing values {'are left out' if table.drop_missing else 'count as one more symbol'}.")
    return " ".join([*sentences, *table.notes])


@view.register
def _(table: TableMeasure) -> list[Part]:
    gains = ["Adjusted gain\nbits/row", "Plug-in gain\nbits/row", "Gain ratio\nbits/bit"]
    gains = gains[: len(_gains(table.columns[0], table))]
    rows = [_row(column, table) for column in table.columns]
    titles = ["Column", "Distinct\nvalues", "Missing\nrows", "Entropy\nbits/row", *gains, "Remark"]
    explanation = _explanation(table)
    return [
        Heading(f"{table.path}: {amount(table.rows, 'row')}"),
        Table(titles, rows, "<" + ">" * (len(titles) - 2) + "<"),
        *([Paragraph(explanation)] if explanation else []),
    ]
