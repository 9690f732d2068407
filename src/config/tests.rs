//! Configs as people write them.
