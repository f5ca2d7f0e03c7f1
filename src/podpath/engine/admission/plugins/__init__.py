"""The admission plugins that every cluster runs, a file for each."""
