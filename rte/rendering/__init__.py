"""Renders results as HTML for the app, notebooks and reports. No module here computes a result or imports Streamlit."""
