"""One module for each verb. They join the layers and return results; they never print."""
