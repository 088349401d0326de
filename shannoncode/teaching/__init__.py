"""Source coding for a class: the classic codes, each coder step by step, and experiments on the bounds.

Every function gives a record, which shows as a table in Jupyter. __init__.pyi lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
