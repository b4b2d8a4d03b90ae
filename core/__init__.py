"""The parts that every task and solver share. Import them from ``nsr``."""
