//! DLPack in both directions. `tests/miri --test arrays dlpack::` shows that the pointers are sound.

mod borrowed;
mod export;
mod import;
mod layouts;
mod owners;
mod producer;
