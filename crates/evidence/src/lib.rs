//! Diagnostics, test evidence, CTRF and run history.
