"""Runs a tree's Python for Natron. Its argument is the folder that holds the tree's _modules and the like."""

import sys

from natron_bridge.server import serve

if __name__ == "__main__":
    serve(sys.argv[1])
