//! Whatever shapes an op is given, empty ones included, it gives a finite result or an error that names it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use scant::autograd::{Activation, Correlation, Faults, GpData, Sliding, Tape, Tensor, Transpose};
use scant::gpu::Gpu;
use scant::{Error, Result};

use crate::{every_native_path, native, wgsl_with};

fn apply(op: usize, [a, b, c]: &[Tensor; 3], n: usize) -> Result<Tensor> {
    let sliding = Sliding { stride: n, padding: [n / 2, 0] };
    match op {
        0 => a.add(b)?.div(c),
        1 => a.sum_axis(n)?.tanh(),
        2 => a.mean_axis(n),
        3 => a.narrow(n, 1..2),
        4 => a.concat(b, n),
        5 => a.matmul(b, Transpose::Right),
        6 => a.linear(b, c, Activation::Relu),
        7 => a.conv2d(b, c, sliding, Activation::Relu),
        8 => a.max_pool(2, sliding),
        9 => a.patches(n),
        10 => a.layer_norm(c, c, 1e-5, Activation::Relu),
        11 => a.gru_step(b, b),
        12 => a.bilinear_scores(b, c),
        13 => a.cross_entropy(&vec![Some(1); n], None),
        14 => a.covariance(b, c, Correlation::Matern52),
        _ => {
            let covariance = &a.covariance(a, c, Correlation::Rbf)?;
            let data = GpData { covariance, noise: c, targets: b, mask: &b.mean_axis(2)?.detach() };
            Ok(data.loss_terms(a, &Faults::new(a.gpu())?)?.nll)
        }
    }
}

/// The ranks with which each op can succeed.
const RANKS: [[usize; 3]; 16] = [
    [3, 2, 1],
    [3, 0, 0],
    [3, 0, 0],
    [3, 0, 0],
    [2, 2, 0],
    [3, 3, 0],
    [3, 2, 1],
    [4, 4, 1],
    [4, 0, 0],
    [4, 0, 0],
    [3, 0, 1],
    [2, 2, 0],
    [2, 3, 2],
    [2, 0, 0],
    [3, 3, 1],
    [3, 3, 1],
];

#[test]
fn any_shapes_give_a_finite_result_and_gradient_or_a_shape_error() {
    assert_any_shapes_work(wgsl_with(|options| options.poison_buffers = true));
}

#[test]
fn so_they_do_on_the_native_back_end() {
    every_native_path(|options| options.poison_buffers = true).into_iter().for_each(assert_any_shapes_work);
}

fn assert_any_shapes_work(gpu: Gpu) {
    let sizes = prop::array::uniform3(prop::collection::vec(prop::sample::select(&[0usize, 1, 1, 1, 2, 2, 3][..]), 4));
    let strategy = (0..RANKS.len(), sizes, prop::option::weighted(0.1, 0..=4usize), 0..4usize);
    let config = Config { cases: 4000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() };
    let succeeded = std::cell::RefCell::new([false; RANKS.len()]);
    let outcome = TestRunner::new(config).run(&strategy, |(op, sizes, other_rank, n)| {
        let tape = Tape::new();
        let shape = |i: usize| &sizes[i][..other_rank.unwrap_or(RANKS[op][i])];
        let inputs = [0, 1, 2].map(|i| tape.watch(&Tensor::full(&gpu, 1.0, shape(i)).unwrap()));
        match apply(op, &inputs, n) {
            Ok(result) => {
                succeeded.borrow_mut()[op] = true;
                let gradients = tape.backward(&result.sum()?)?;
                for tensor in inputs.iter().filter_map(|input| gradients.of(input)).chain([result]) {
                    prop_assert!(tensor.to_vec()?.iter().all(|value| value.is_finite()));
                }
            }
            Err(error) => prop_assert!(matches!(error, Error::Shape { .. }), "{error}"),
        }
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(succeeded.into_inner(), [true; RANKS.len()]);
}

#[test]
fn an_error_names_the_op_and_both_shapes() -> Result<()> {
    let gpu = native();
    let error =
        Tensor::full(&gpu, 0.0, &[2, 3])?.matmul(&Tensor::full(&gpu, 0.0, &[4, 5])?, Transpose::Neither).unwrap_err();
    assert!(
        error.to_string().starts_with("matmul: ") && error.to_string().ends_with("got [2, 3] and [4, 5]"),
        "{error}"
    );
    assert!(matches!(Tensor::full(&gpu, 0.0, &[0, usize::MAX, 2]), Err(Error::Shape { .. })));
    Ok(())
}
