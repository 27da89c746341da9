"""SHAP, LIME and partial dependence."""
