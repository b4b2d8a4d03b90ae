"""Putting a task's problems to a language model, and reading and grading its replies."""
