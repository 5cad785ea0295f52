"""What is asked and what is answered: options, weights, expressions, problems, solutions."""
