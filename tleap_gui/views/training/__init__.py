"""Training, the jobs, and the models with their scores."""
