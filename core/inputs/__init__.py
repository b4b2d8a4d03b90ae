"""Reading problems from files and standard input."""

from nsr.core.inputs.files import FORMATS, read_items
from nsr.core.inputs.item import Item
from nsr.core.inputs.rows import Row, read_rows

__all__ = ["FORMATS", "Item", "Row", "read_items", "read_rows"]
