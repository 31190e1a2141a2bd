//! `cargo bench --bench training_step`: the time of a warm training step, and the kernels that take most of it.
//! The inputs are noise of the shapes of Fashion-MNIST and SkillCraft, with 100 labels.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use scant::data::{Dataset, KeepLabels, ReadOptions, Source, load};
use scant::gpu::Gpu;
use scant::recipes::{Method, Options, train};
use scant::{Key, Result};

const EXAMPLES: usize = 1000;
const STEPS: usize = 30;

fn noise(index: usize) -> u8 {
    Key(0).at(index).0 as u8
}

fn images() -> Result<Dataset> {
    let idx = |name, shape: &[u32], values: Vec<u8>| {
        let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
        Source::memory(name, [0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(values).collect::<Vec<_>>())
    };
    let labels = vec![idx("labels", &[EXAMPLES as u32], (0..EXAMPLES).map(|i| (i % 10) as u8).collect())];
    let options = ReadOptions { labels, keep_labels: Some(KeepLabels::Count(100)), ..Default::default() };
    load(&idx("images", &[EXAMPLES as u32, 28, 28], (0..EXAMPLES * 784).map(noise).collect()), &options)
}

fn table() -> Result<Dataset> {
    let line = |cell: &dyn Fn(usize) -> String| (0..19).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let rows: String = (0..EXAMPLES).map(|row| line(&|column| noise(19 * row + column).to_string())).collect();
    let file = Source::memory("table.csv", (line(&|column| format!("x{column}")) + &rows).into_bytes());
    load(
        &file,
        &ReadOptions { target: Some("x0".into()), keep_labels: Some(KeepLabels::Count(100)), ..Default::default() },
    )
}

fn main() -> Result<()> {
    let gpu = Gpu::new()?;
    println!("{}, {}", gpu.info().name, gpu.info().driver);
    for (data, method) in [(images()?, Method::Cpc), (table()?, Method::Ssdkl)] {
        let (mut options, mut looks) = (Options::default(), Vec::new());
        (options.method, options.steps) = (method, Some(STEPS));
        train(&gpu, &data, &options, &mut |progress| {
            looks.extend(progress.loss.map(|_| (progress.step as u32, Instant::now())));
            Ok(())
        })?;
        let (warm, last) = (looks[1], looks[looks.len() - 1]);
        println!("{method}: {:.1?} per step", (last.1 - warm.1) / (last.0 - warm.0));

        let mut totals = BTreeMap::<_, Duration>::new();
        for kernel in gpu.time_kernels(|| train(&gpu, &data, &options, &mut |_| Ok(())).map(drop))?.kernels {
            *totals.entry(kernel.name).or_default() += kernel.duration;
        }
        let (all, mut totals) = (totals.values().sum(), Vec::from_iter(totals));
        totals.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        for (name, time) in totals.iter().take(12) {
            println!("  {:4.1}%  {name}", 100.0 * time.div_duration_f64(all));
        }
    }
    Ok(())
}
