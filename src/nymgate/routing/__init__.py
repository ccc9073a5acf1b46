"""What each model name means, for the instance and for each tenant."""
