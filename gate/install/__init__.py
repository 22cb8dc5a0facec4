"""Put the hooks in place, and take them away again."""
