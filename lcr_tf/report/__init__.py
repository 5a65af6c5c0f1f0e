"""Tables, figures, claim checks and HTML pages, built from long-format tables of results."""
