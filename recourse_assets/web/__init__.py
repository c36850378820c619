"""The advice service and the pages."""
