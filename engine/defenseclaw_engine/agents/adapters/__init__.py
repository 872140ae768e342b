"""One module for each agent that needs code, named after its id in the catalog."""
