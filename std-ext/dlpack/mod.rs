//! dlpack
