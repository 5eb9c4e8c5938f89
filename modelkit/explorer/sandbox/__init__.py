"""Regime sandbox: when can two regimes be told apart?"""
