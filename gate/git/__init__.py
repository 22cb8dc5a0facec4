"""Check what git is about to commit or push."""
