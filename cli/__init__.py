"""The ``nsr`` command."""

import gc

# Imports and data make many objects that last. Collecting at every 700th takes a tenth of a start.
gc.set_threshold(50_000)
