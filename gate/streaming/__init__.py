"""Pass a text on while it is still being written. See docs/internals/streaming.md."""
