"""RTE Workbench: `streamlit run app.py`."""

from rte.ui import navigation

navigation.render_menu().run()
