"""What every front end does through: the commands, the grants and the cell runner."""
