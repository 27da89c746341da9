"""The HTTP service and the calculator page."""
