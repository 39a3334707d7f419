"""What the model can call, and the executor that decides whether a call runs."""
