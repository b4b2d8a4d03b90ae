"""The ``nsr`` command: one module per subcommand."""
