//! How many dispatches the steps of `make compare` take. On a GPU, a small step costs what its launches cost.

use scant::data::{Dataset, KeepLabels, ReadOptions, Source, load};
use scant::nn::{Augment, Pooling};
use scant::recipes::{EncoderKind, Method, Options};
use scant::report::profile;
use scant::{Key, Result};

use crate::{FAMILIES, wgsl_with};

const EXAMPLES: usize = 1000;
const LABELS: Option<KeepLabels> = Some(KeepLabels::Count(100));

fn noise(index: usize) -> u8 {
    Key(0).at(index).0 as u8
}

/// Noise of Fashion-MNIST's shape.
fn images() -> Result<Dataset> {
    let idx = |name, shape: &[u32], values: Vec<u8>| {
        let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
        Source::memory(name, [0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(values).collect::<Vec<_>>())
    };
    let labels = vec![idx("labels", &[EXAMPLES as u32], (0..EXAMPLES).map(|i| (i % 10) as u8).collect())];
    let pixels = idx("images", &[EXAMPLES as u32, 28, 28], (0..EXAMPLES * 28 * 28).map(noise).collect());
    load(&pixels, &ReadOptions { labels, keep_labels: LABELS, ..Default::default() })
}

/// Noise of SkillCraft's shape.
fn table() -> Result<Dataset> {
    let line = |cell: &dyn Fn(usize) -> String| (0..19).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let rows: String = (0..EXAMPLES).map(|row| line(&|column| noise(19 * row + column).to_string())).collect();
    let file = Source::memory("table.csv", (line(&|column| format!("x{column}")) + &rows).into_bytes());
    load(&file, &ReadOptions { target: Some("x0".into()), keep_labels: LABELS, ..Default::default() })
}

/// The families split long products differently, so each has its own count.
fn assert_at_most(most: f64, data: &Dataset, options: &Options) -> Result<()> {
    for family in FAMILIES {
        // The count does not depend on the tile, and this one is quick to compile.
        let gpu = wgsl_with(|options| (options.family, options.tile) = (Some(family), Some(2)));
        let profile = profile(&gpu, data, options, &mut |_| Ok(()))?;
        let dispatches: f64 = profile.stages[profile.stages.len() - 1].phases.iter().map(|phase| phase.calls).sum();
        assert!(0.0 < dispatches && dispatches <= most, "{family:?} tiles take {dispatches} dispatches:\n{profile}");
    }
    Ok(())
}

#[test]
fn a_cpc_step_takes_at_most_70_dispatches() -> Result<()> {
    let mut options = Options::default();
    (options.method, options.steps) = (Method::Cpc, Some(1));
    options.as_published = true;
    (options.encoder, options.grid) = (Some(EncoderKind::Small), Some(3));
    (options.pool, options.augment) = (Some(Pooling::Mean), Some(Augment::None));
    assert_at_most(70.0, &images()?, &options)
}

#[test]
fn the_default_cpc_step_in_four_directions_takes_at_most_75_dispatches() -> Result<()> {
    let mut options = Options::default();
    (options.method, options.steps) = (Method::Cpc, Some(1));
    assert_at_most(75.0, &images()?, &options)
}

/// Ten steps include one of the checks for early stopping, which count too.
#[test]
fn an_ssdkl_step_takes_at_most_60_dispatches() -> Result<()> {
    let mut options = Options::default();
    (options.method, options.steps) = (Method::Ssdkl, Some(10));
    (options.alpha, options.folds) = (Some(1.0), Some(1));
    assert_at_most(60.0, &table()?, &options)
}
