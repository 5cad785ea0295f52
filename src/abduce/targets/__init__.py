"""The kinds of question: how rows become weights, and how a subgroup is judged."""
