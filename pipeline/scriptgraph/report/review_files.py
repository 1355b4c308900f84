"""Plain text to check before the long stages run. Corrections go in overrides.yaml."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_ENVIRONMENT = Environment(loader=PackageLoader("scriptgraph", "report"), trim_blocks=True, undefined=StrictUndefined)
_MACROS: Any = _ENVIRONMENT.get_template("review_files.jinja").module

review_library = _MACROS.of_library
review_labels = _MACROS.of_labels
review_discovery = _MACROS.of_discovery
