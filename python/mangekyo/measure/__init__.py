"""Turning options into cases, and cases into result rows."""
