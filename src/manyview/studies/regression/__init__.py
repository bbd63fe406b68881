"""The 2018 study of genetic programming against machine learning."""
