//! The library as another program uses it, and the order of its modules.

mod imports;
mod layers;
mod runtime;

/// The examples of the first release, unchanged. Two run as tests, and the third only has to build.
#[allow(dead_code)]
mod released {
    mod custom_objective;
    mod custom_op;
    mod in_memory;
}
