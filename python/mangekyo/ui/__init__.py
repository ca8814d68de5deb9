"""The dashboard: parse a request, call the API, show."""
