"""Parts as HTML."""

import html
from collections.abc import Iterable, Sequence

from shannoncode.render.document import Heading, Paragraph, Part, Table, Verbatim
from shannoncode.render.text import printable


def escape(text: str) -> str:
    """A dollar sign gets an element of its own, so that a notebook does not read a formula between two."""
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _row(cells: Sequence[str], align: str, tag: str) -> str:
    sides = ("left" if side == "<" else "right" for side in align)
    inner = (f'<{tag} style="text-align:{side}">{cell}</{tag}>' for cell, side in zip(cells, sides, strict=True))
    return f"<tr>{''.join(inner)}</tr>"


def _element(part: Part) -> str:
    match part:
        case Heading(text):
            return f"<h3>{escape(text)}</h3>"
        case Paragraph(text):
            return f"<p>{escape(text)}</p>"
        case Verbatim(lines):
            return "<pre>" + "\n".join(map(escape, lines)) + "</pre>"
        case Table(columns, rows, align):
            titles = ["<br>".join(map(escape, title.splitlines())) for title in columns]
            head = f"<thead>{_row(titles, align, 'th')}</thead>" if any(columns) else ""
            body = "".join(_row([*map(escape, row)], align, "td") for row in rows)
            return f'<div style="overflow-x:auto"><table>{head}<tbody>{body}</tbody></table></div>'


def to_html(parts: Iterable[Part]) -> str:
    return "\n".join(map(_element, parts))
