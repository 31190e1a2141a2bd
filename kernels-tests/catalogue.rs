//! The case catalogue, values and gradients, under each way of running it in WGSL.

use std::collections::BTreeSet;

use scant::cases::{Case, checks, relative_error};
use scant::gpu::{Gpu, GpuOptions, TileFamily};

use crate::{FAMILIES, wgsl_of, wgsl_with};

pub fn assert_pass(gpu: &Gpu, cases: &[Case]) {
    let failure = |case: &Case| case.check(gpu).err().map(|error| format!("{}: {error}", case.name()));
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    assert!(!cases.is_empty() && failures.is_empty(), "{}, {:?}:\n{}", gpu.info(), gpu.family(), failures.join("\n"));
}

/// A device passes with each of the changes to its options, and gives the bits of one without.
fn assert_same_results(
    family: TileFamily,
    cases: &[Case],
    changes: impl IntoIterator<Item = impl FnOnce(&mut GpuOptions)>,
) {
    let plain = wgsl_of(family);
    let expected = Vec::from_iter(cases.iter().map(|case| case.results(&plain).unwrap()));
    for change in changes {
        let changed = wgsl_with(|options| {
            options.family = Some(family);
            change(options);
        });
        assert_pass(&changed, cases);
        for (case, expected) in cases.iter().zip(&expected) {
            assert!(case.results(&changed).unwrap() == *expected, "{} differs", case.name());
        }
    }
}

/// Where subgroups do not have eight threads, the last four register tiles cannot run, and the third repeats.
fn assert_every_tile(family: TileFamily, tiles: usize) {
    let mut cases = checks();
    cases.retain(|case| ["matmul", "linear", "conv2d", "solve"].iter().any(|name| case.name().starts_with(name)));
    assert_same_results(
        family,
        &cases,
        (0..tiles).map(|tile| move |options: &mut GpuOptions| options.tile = Some(tile)),
    );
}

#[test]
fn register_tiles_match_the_references() {
    assert_pass(&wgsl_of(TileFamily::Register), &checks());
}

#[test]
fn workgroup_tiles_match_the_references() {
    assert_pass(&wgsl_of(TileFamily::Workgroup), &checks());
}

#[test]
fn every_register_tile_gives_the_same_bits() {
    assert_every_tile(TileFamily::Register, 7);
}

#[test]
fn every_workgroup_tile_gives_the_same_bits() {
    assert_every_tile(TileFamily::Workgroup, 4);
}

#[test]
fn the_comparison_of_tiles_runs_each_tile() {
    let (gpu, cases) = (wgsl_of(TileFamily::Workgroup), checks());
    cases.iter().find(|case| case.name().starts_with("tiles/")).unwrap().check(&gpu).unwrap();
    assert_eq!(gpu.counters().pipelines, 4);
}

#[test]
fn a_cap_of_three_workgroups_changes_nothing() {
    for family in FAMILIES {
        assert_same_results(family, &checks(), [|options: &mut GpuOptions| options.max_workgroups = Some(3)]);
    }
}

#[test]
fn nan_in_pooled_buffers_changes_nothing() {
    for family in FAMILIES {
        assert_same_results(family, &checks(), [|options: &mut GpuOptions| options.poison_buffers = true]);
    }
}

#[test]
fn shaders_with_bounds_checks_match_the_references() {
    for family in FAMILIES {
        assert_pass(&wgsl_with(|options| (options.family, options.checked_shaders) = (Some(family), true)), &checks());
    }
}

/// References are remembered by name.
#[test]
fn no_two_cases_share_a_name() {
    let cases = checks();
    assert_eq!(BTreeSet::from_iter(cases.iter().map(Case::name)).len(), cases.len());
}

#[test]
fn a_comparison_fails_on_nan_and_on_another_length() {
    assert_eq!(relative_error(&[1.0, 3.0], &[1.0, 4.0]), 0.25);
    assert_eq!(relative_error(&[f32::NAN, 4.0], &[1.0, 4.0]), f64::INFINITY);
    assert_eq!(relative_error(&[1.0, 4.0], &[f64::NAN, 4.0]), f64::INFINITY);
    assert_eq!(relative_error(&[1.0], &[1.0, 4.0]), f64::INFINITY);
}
