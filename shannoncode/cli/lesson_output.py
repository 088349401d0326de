"""How the teaching commands print a result and save its picture."""

import importlib
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import shannoncode as sc
from shannoncode.cli.options import FILE, force, together
from shannoncode.errors import ArgumentError
from shannoncode.output import new_file
from shannoncode.render.document import Part, view

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shannoncode.render.trees import Tree

TABLE_FORMATS = ("text", "markdown", "latex", "json")
TREE_FORMATS = ("svg", "dot")
_OTHER_NAMES = {"md": "markdown", "tex": "latex", "gv": "dot"}


class _Format(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(_OTHER_NAMES.get(value.lower(), value.lower()), param, ctx)


def output_options(picture: str | None, formats: Sequence[str] = TABLE_FORMATS) -> Callable[[Any], Any]:
    """The options whose values make an Output. `picture` is the help for --plot, if there is something to draw."""
    options = [
        click.option("--format", "style", type=_Format(formats), help="What to print.  [default: text]"),
        click.option("--json", "as_json", is_flag=True, help="The same as --format json."),
    ]
    plot = click.option("--plot", type=FILE, metavar="FILE", help=picture)
    return together(*options, plot, force) if picture else together(*options)


class Output(NamedTuple):
    views: str  # the module of render/views that shows the records
    style: str | None = None
    as_json: bool = False
    plot: str | None = None
    force: bool = False
    sources: Sequence[str] = ()

    @property
    def needs_tree(self) -> bool:
        return self.plot is not None or self.style in TREE_FORMATS

    def show(self, *records: object, after: Sequence[Part] = (), tree: "Tree | None" = None) -> None:
        """Print the first record, the parts, and then the other records. In JSON they are one object.

        The picture is of the tree if there is one, and otherwise of the first record.
        """
        from shannoncode.render import json, latex, markdown, terminal

        if tree:
            self._draw_tree(tree)
        elif self.plot is not None:
            self._save_figure(self.plot, lambda: sc.picture(records[0]))
        if self.as_json and self.style not in (None, "json"):
            raise click.UsageError(f"--json and --format {self.style} ask for different things. Drop one.")
        if self.as_json or self.style == "json":
            fields = dict(field for record in records for field in json.fields_of(record, exact=True))
            click.echo(json.to_json(fields, exact=True))
        elif self.style not in TREE_FORMATS:
            importlib.import_module(f"shannoncode.render.views.{self.views}")
            parts = [*view(records[0]), *after, *(part for record in records[1:] for part in view(record))]
            write = {"markdown": markdown.to_markdown, "latex": latex.to_latex}.get(self.style or "", terminal.to_text)
            click.echo(write(parts))

    def _save_figure(self, path: str, draw: Callable[[], "Figure"]) -> None:
        from shannoncode.render.pictures.figures import save

        with new_file(path, replace=self.force, sources=self.sources) as file:
            save(draw(), file, path)

    def _draw_tree(self, tree: "Tree") -> None:
        """Save it as --plot asks, and print it if that is the --format."""
        from shannoncode.render import trees
        from shannoncode.render.pictures import tree_picture

        def source(kind: str) -> bytes:
            return f"{trees.to_dot(tree) if kind == 'dot' else tree_picture.to_svg(tree_picture.draw(tree))}\n".encode()

        if self.plot is not None:
            suffix = os.path.splitext(self.plot)[1][1:].lower()
            if (kind := _OTHER_NAMES.get(suffix, suffix)) in TREE_FORMATS:
                with new_file(self.plot, replace=self.force, sources=self.sources) as file:
                    file.write(source(kind))
            elif kind in ("png", "pdf"):
                self._save_figure(self.plot, lambda: tree_picture.to_figure(tree_picture.draw(tree)))
            else:
                raise ArgumentError(f"cannot tell a format from {self.plot!r}. End it in .svg, .png, .pdf or .dot.")
        if self.style in TREE_FORMATS and not self.as_json:
            click.echo(source(self.style), nl=False)  # as bytes, since both formats are UTF-8 whatever the terminal is
