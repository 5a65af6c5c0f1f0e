"""Injection and estimation of label noise, on NumPy arrays.

A tag is an observed label. The extra rate is P(tagged | label absent), and the missing rate is
P(not tagged | label present).
"""
