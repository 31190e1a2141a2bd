//! `cargo bench --bench training_step`: the profiles of a cpc step and of an ssdkl step.
//! The inputs are noise of the shapes of Fashion-MNIST and SkillCraft, with 100 labels.

use scant::data::{Dataset, KeepLabels, ReadOptions, Source, load};
use scant::gpu::{Gpu, GpuOptions};
use scant::recipes::{Method, Options};
use scant::report::profile;
use scant::{Key, Result};

const EXAMPLES: usize = 1000;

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
    for (data, method) in [(images()?, Method::Cpc), (table()?, Method::Ssdkl)] {
        for name in ["0", "cpu"].into_iter().skip(usize::from(scant::gpu::devices().len() == 1)) {
            let (mut device, mut options) = (GpuOptions::default(), Options::default());
            device.device = Some(name.into());
            device.tune_at_once = true;
            (options.method, options.as_published) = (method, method == Method::Cpc);
            println!("{}\n", profile(&Gpu::open(device)?, &data, &options, &mut |_| Ok(()))?);
        }
    }
    Ok(())
}
