"""Pictures for studies and for single retrievals."""
