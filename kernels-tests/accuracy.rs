//! The shaders need no more accuracy than WGSL promises for its built-in functions.

use naga::{Expression, MathFunction};
use scant::autograd::Tensor;
use scant::cases::checks;
use scant::{Key, Result};

use crate::catalogue::assert_pass;
use crate::shaders::one_variant_of_each_tile_and_all_others;
use crate::{native, wgsl_with};

/// These are correctly rounded, or as accurate as the sums and products that define them.
const EXACT: [MathFunction; 11] = {
    use MathFunction::*;
    [Abs, Clamp, Dot, Dot4I8Packed, Floor, Fma, Max, Min, Mix, Round, Transpose]
};

/// `GpuOptions::built_in_error` makes these as inaccurate as they may be.
const INEXACT: [MathFunction; 5] = {
    use MathFunction::*;
    [Exp, InverseSqrt, Log, Pow, Sqrt]
};

/// Some of the others promise very little: `cos` may be off by 2^-11, and `tanh` by 1e-5 even near 0.
#[test]
fn shaders_call_only_built_in_functions_whose_error_is_tested() -> Result<()> {
    for variant in one_variant_of_each_tile_and_all_others() {
        let (module, _) = variant.module()?;
        let entries = module.entry_points.iter().map(|entry| &entry.function);
        let functions = module.functions.iter().map(|(_, function)| function).chain(entries);
        for (_, expression) in functions.flat_map(|function| function.expressions.iter()) {
            if let Expression::Math { fun, .. } = expression {
                assert!(EXACT.contains(fun) || INEXACT.contains(fun), "{variant} calls {fun:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn the_catalogue_passes_with_the_largest_errors_that_wgsl_allows() {
    for share in [-1.0, 1.0] {
        assert_pass(&wgsl_with(|options| options.built_in_error = share), &checks());
    }
}

#[test]
fn the_injected_errors_have_the_size_that_wgsl_allows() -> Result<()> {
    let [low, high] = [-1.0, 1.0].map(|share| {
        let x = Tensor::new(&wgsl_with(|options| options.built_in_error = share), &[1.0, 10.0], &[2])?;
        Ok::<_, scant::Error>([x.log()?.to_vec()?[0], x.exp()?.to_vec()?[1]])
    });
    let ([low_log, low_exp], [high_log, high_exp]) = (low?, high?);
    assert!(((high_log - low_log) / 2.0 / 2f32.powi(-21) - 1.0).abs() < 0.1, "{low_log} {high_log}");
    let ulps = (high_exp - low_exp) / 2.0 / 10f32.exp() / f32::EPSILON;
    assert!((22.0..24.0).contains(&ulps), "{ulps}");
    Ok(())
}

/// Among this many, some radii come from a uniform number so near 1 that the built-in `log` would lose them.
#[test]
fn every_one_of_a_million_normal_numbers_matches_the_native_one() -> Result<()> {
    let draw = |gpu| Tensor::normal(&gpu, Key(3), &[1 << 20])?.to_vec();
    let expected = draw(native())?;
    for share in [-1.0, 1.0] {
        let got = draw(wgsl_with(|options| options.built_in_error = share))?;
        assert_eq!(got.len(), expected.len());
        for (got, expected) in got.iter().zip(&expected) {
            assert!((got - expected).abs() < 1e-5, "{got} is not {expected}");
        }
    }
    Ok(())
}

#[test]
fn tanh_is_accurate_relative_to_its_own_size_and_lets_nan_through() -> Result<()> {
    let magnitudes = (0..4000).map(|step| 1e-6 * 1.005f32.powi(step));
    let inputs = Vec::from_iter(magnitudes.flat_map(|x| [x, -x]).chain([f32::NAN]));
    for share in [-1.0, 1.0] {
        let gpu = wgsl_with(|options| options.built_in_error = share);
        let mut got = Tensor::new(&gpu, &inputs, &[inputs.len()])?.tanh()?.to_vec()?;
        assert!(got.pop().is_some_and(f32::is_nan));
        for (x, got) in inputs.iter().zip(got) {
            assert!((got / x.tanh() - 1.0).abs() < 3e-6, "tanh({x}) is not {got}");
        }
    }
    Ok(())
}
