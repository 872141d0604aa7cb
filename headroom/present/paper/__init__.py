"""The final tables, figures and page over all data sets of a config."""
