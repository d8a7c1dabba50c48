"""The scripted story that `waypost demo` plays."""
