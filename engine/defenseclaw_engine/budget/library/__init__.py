"""The public library, for a policy of your own. The gateway charges through `meter.py` instead."""
