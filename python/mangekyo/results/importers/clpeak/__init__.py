"""clpeak 1.x to 3.x as text, XML or JSON. A test has the same name in all of them."""
