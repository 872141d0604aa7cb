"""Gets a site's job records from sacct, and its GPU samples from Prometheus, a day at a time."""
