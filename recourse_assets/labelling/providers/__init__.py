"""The APIs that a model can be asked through. Each loads its SDK only to connect."""
