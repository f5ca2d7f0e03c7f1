"""The results as terminal text, JSON or JUnit. Each is a module with `render(results, options)`."""
