"""A report: its content as data, and that data as HTML or Markdown."""
