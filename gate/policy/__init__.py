"""Read gate.toml, with its includes and layers, into plain frozen values."""
