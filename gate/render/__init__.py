"""Write a report for a person, an agent or a shared log."""
