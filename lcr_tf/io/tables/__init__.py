"""Delimited text and spreadsheets, read as rows of text and written as CSV."""
