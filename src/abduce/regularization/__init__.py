"""Co-outcome regularisation, trade-off paths and the choice of a strength."""
