"""`learn`, which adds an agent, and the trial that the agent must pass first."""
