//! Cases.

cases![];
