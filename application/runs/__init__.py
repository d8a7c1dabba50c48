"""What can be done with a run of any kind: change it, find it, replay it and end it."""
