"""What ``standby`` needs to fork a worker soundly, and to make the fork a worker again."""
