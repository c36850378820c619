"""Whom a limited budget should help."""
