"""From a solution file to its statements, each with its line and the prose around it."""
