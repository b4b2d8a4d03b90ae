"""nsr, a neuro-symbolic reasoning workbench.

>>> import nsr
>>> pipeline = nsr.compose("boolean", solver="transformer", strategies=["ast-recursive"])
>>> [record.answer for record in pipeline.solve(["not (true and false)", "0 | !1"])]
['true', 'false']

The names in ``__all__`` are the public API. ``nsr.core`` and ``nsr.cli`` are internal.
"""

import lazy_loader

# __init__.pyi lists them. Each loads on first use, so a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
