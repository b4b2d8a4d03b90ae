"""What ``nsr inspect`` finds in a base, and the files that it writes."""
