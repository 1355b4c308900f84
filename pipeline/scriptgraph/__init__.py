"""Graph scripts from how-to articles and videos. `__init__.pyi` lists the whole public API."""

import os

from lazy_loader import attach_stub

# Libraries read these as they start. Here they are set before any does, in workers and child processes too.
for _switch in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DVC_NO_ANALYTICS"):
    os.environ.setdefault(_switch, "1")

# Each name is loaded on first use, so that the command line starts quickly.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
