"""The Streamlit app: session state, components and screens. No other package imports Streamlit's widgets."""
