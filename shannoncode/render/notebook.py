"""Any record, as Jupyter shows it."""

import importlib
import pkgutil

from shannoncode.render import html, views
from shannoncode.render.document import view


def to_html(record: object) -> str:
    for module in pkgutil.iter_modules(views.__path__, f"{views.__name__}."):
        importlib.import_module(module.name)
    return html.to_html(view(record))
