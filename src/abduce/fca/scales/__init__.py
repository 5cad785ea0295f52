"""The scales, one in each file. `catalogue` lists them."""
