from .logic.propositions import Proposition
from .logic.query import Query, Selection

__all__ = ["Proposition", "Query", "Selection"]
