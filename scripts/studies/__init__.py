"""Builds the shipped models and measures the published figures, from the research data.

Run each as ``python -m scripts.studies.NAME``. The data is looked for in ../shared/data, or in the
folder that EARMETER_DATA names.
"""
