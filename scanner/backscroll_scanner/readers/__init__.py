"""One module or package for each agent."""
