//! Tensors, the tape, and the ops. Each op's forward and backward pass sit together in one file under `ops/`.
//!
//! ```
//! use scant::autograd::{Tape, Tensor};
//!
//! let gpu = scant::gpu::Gpu::best()?;
//! let tape = Tape::new();
//! let x = tape.watch(&Tensor::new(&gpu, &[1.0, 2.0, 3.0], &[3])?);
//! let loss = x.square()?.sum()?;
//! let gradients = tape.backward(&loss)?;
//! assert_eq!(gradients.of(&x).map(|g| g.to_vec()).transpose()?, Some(vec![2.0, 4.0, 6.0]));
//! # Ok::<(), scant::Error>(())
//! ```

mod addends;
mod faults;
mod ops;
mod tape;
mod tensor;

#[doc(hidden)]
pub use faults::{Fault, Faults};
pub(crate) use ops::cholesky::Factor;
pub use ops::conv::Sliding;
#[doc(hidden)]
pub use ops::covariance::Correlation;
#[doc(hidden)]
pub use ops::gp::GpData;
pub(crate) use ops::gp::GpPosterior;
pub use ops::linear::Activation;
pub use ops::matmul::Transpose;
pub(crate) use ops::sum::Weighting;
pub(crate) use tape::PendingGradients;
pub use tape::{Gradients, Tape};
pub use tensor::Tensor;
