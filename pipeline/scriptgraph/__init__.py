"""Graph scripts from how-to articles and videos. `__init__.pyi` lists the whole public API."""

from lazy_loader import attach_stub

# Each name is loaded on first use, so that the command line starts quickly.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
