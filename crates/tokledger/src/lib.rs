//! Part of tokledger.
