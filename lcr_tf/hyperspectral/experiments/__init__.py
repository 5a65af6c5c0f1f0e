"""The learning curve and dictionary statistics of Zhou et al."""
