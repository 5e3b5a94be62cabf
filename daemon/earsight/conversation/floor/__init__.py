"""Who speaks: the rules, the one job that has the floor, and the sound of each turn."""
