"""Tables, charts and pages made from run documents. Nothing here loads a driver."""
