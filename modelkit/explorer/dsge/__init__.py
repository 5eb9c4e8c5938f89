"""DSGE models: what does a central bank's model say is moving the economy?"""
