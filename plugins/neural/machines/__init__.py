"""Machines with a stack and finitely many states: running, proving and drawing them."""
