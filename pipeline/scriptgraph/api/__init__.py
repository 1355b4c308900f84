"""The public classes and functions. `scriptgraph.__all__` names them."""
