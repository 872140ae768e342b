"""One module for each thing that the guard does. Each keeps its state in a class of its own, and only it changes that."""
