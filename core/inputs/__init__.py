"""Reading problems from files and standard input."""

from nsr.core.inputs.files import FORMATS, read_items
from nsr.core.inputs.item import Item

__all__ = ["FORMATS", "Item", "read_items"]
