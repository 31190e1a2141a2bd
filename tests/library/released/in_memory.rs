//! Train, save, load and predict, from values in memory.

use scant::data::{Dataset, Examples};
use scant::model::{Model, Predictions};
use scant::recipes::{Options, train};

fn main() -> scant::Result<()> {
    // Every third row has been measured.
    let rows = Vec::from_iter((0..90).map(|i| [f64::from(i) / 10.0, f64::from(i % 7)]));
    let measured = rows.iter().enumerate().map(|(i, [x, _])| (i % 3 == 0).then(|| x.sin()));
    let data = Dataset::regression(Examples::rows(&rows)?, measured)?;

    let (gpu, path) = (scant::gpu::Gpu::new()?, std::env::temp_dir().join("scant-example.safetensors"));
    train(&gpu, &data, &Options::default(), &mut |_| Ok(()))?.model.save(&path)?;
    let model = Model::load(&path)?;
    if let Predictions::Values(estimates) = model.predictor(&gpu)?.predict(&Examples::rows([[2.0, 3.0]])?)? {
        println!("sin(2) is about {:.2}, and 90% sure in {:.2?}", estimates[0].mean, model.interval(estimates[0], 0.9));
        assert!((estimates[0].mean - 2f64.sin()).abs() < 0.1);
    }
    Ok(())
}
