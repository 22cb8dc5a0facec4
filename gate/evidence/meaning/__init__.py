"""The opt-in stage that finds a fact by its meaning. Nothing here is imported unless `[meaning]` is enabled."""
