from .logic.formula import Formula

__all__ = ["Formula"]
