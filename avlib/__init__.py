"""Audio-visual speech enhancement and recognition. The public names are in ``__init__.pyi``."""

import lazy_loader

from avlib import running_code as running_code  # first, so that it sees every other module imported

__version__ = "0.3.0"

# Each name is imported on first use, so that ``import avlib`` does not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
