"""The monthly page: one month of a fleet's table `usage`, to print and send."""
