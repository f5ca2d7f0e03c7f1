"""Operators whose custom resources podpath turns into pods. `plan.py` has the interface, `known.py` the list."""
