"""The Streamlit app: a folder for each page, and the shell that they share."""
