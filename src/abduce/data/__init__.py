"""Tables, columns, cells and their spellings."""
