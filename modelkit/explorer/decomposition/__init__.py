"""Trends and forecasts: what is a series made of, and where is it going?"""
