"""The context-tagged memory."""
