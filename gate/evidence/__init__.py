"""Gather what a policy guards, and hand it to the detectors."""
