"""queryzoo tells a search team what its users are looking for."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that `queryzoo --help` needs no JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
