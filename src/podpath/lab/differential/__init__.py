"""Random scenarios, played in the engine and in a lab, to find where the engine is wrong."""
