//! Exact, dated model prices.
