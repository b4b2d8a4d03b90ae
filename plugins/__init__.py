"""The built-in plugins. They use only the public API, as any other plugin does."""
