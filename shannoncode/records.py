"""The base of every result that the library returns and render/ shows."""

import importlib


class Record:
    """A result: a frozen dataclass of plain values, which shows as a table in Jupyter."""

    def _repr_html_(self) -> str:
        # The one call that goes up the layers: Jupyter asks the object, and only render/ knows how it looks.
        return str(importlib.import_module("shannoncode.render.notebook").to_html(self))
