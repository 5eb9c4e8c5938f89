"""Beta priors: what does a prior on the chance of staying say about regimes?"""
