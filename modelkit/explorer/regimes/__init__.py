"""Regime switching: which hidden regime was each date in?"""
