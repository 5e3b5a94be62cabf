"""The routes, by subject. Each is a thin caller of the part that it is named for."""
