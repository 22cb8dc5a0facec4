"""The page at `/` of `gate serve`. Its routes serve that page alone, and are no public interface."""
