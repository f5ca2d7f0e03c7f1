"""What `(parentheses)` mean in a test: expressions, templates and assertion trees."""
