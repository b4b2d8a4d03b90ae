"""What the records of runs add up to, as tables, figures and a page."""
