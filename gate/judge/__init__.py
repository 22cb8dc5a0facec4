"""Decide which matches may reach these readers, and word the rest as findings."""
