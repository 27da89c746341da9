"""From a table to the patients of a study: roles, identities and the flow of rows."""
