"""Information measures. A symbol of probability p is worth −log p, and each measure here is an average of that."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
