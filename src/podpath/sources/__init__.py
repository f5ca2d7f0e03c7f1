"""Reading and editing what users have: files, charts, dumps and live clusters."""
