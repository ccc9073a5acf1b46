"""The recipe for the detector's model. `python -m training --help` lists its steps."""
