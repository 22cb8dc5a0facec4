"""Who receives a draft, and which contexts they read."""
