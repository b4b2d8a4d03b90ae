"""Grids of runs that resume, on one machine or on many."""
