"""The Streamlit pages. They draw what the auditor has stored."""
