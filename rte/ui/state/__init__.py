"""Session state: a user's selections, input, uploads and scores. This package does not import Streamlit."""
