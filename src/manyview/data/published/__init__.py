"""Files of others: downloaded, checked, and prepared by recipes."""
