"""The state behind the quota, meter and budget layers: counters, journal and usage store."""
