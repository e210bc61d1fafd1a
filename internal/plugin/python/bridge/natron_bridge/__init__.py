"""A plugin that runs the Python of a tree as Salt would."""
