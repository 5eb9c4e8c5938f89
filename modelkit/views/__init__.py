"""What each page shows, as a frozen record of settings that a link spells out.

A view knows which tasks it needs and how to reproduce itself as a script, and nothing of
Streamlit. So lessons can be checked, and their fits computed, without a browser.
"""
