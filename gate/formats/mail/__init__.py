"""Read mail: its headers, and every part of its body."""
