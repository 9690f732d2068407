//! Plans of small sweeps.
