"""The verdict on each link of each statement."""
