"""The run document, the store, comparison and importers. Nothing here loads a driver."""
