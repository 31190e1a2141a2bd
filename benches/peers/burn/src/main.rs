//! Burn's side of `compare.py`. Each line of standard input is a case, in JSON. This writes the case's results as raw
//! f32, and prints a line with the milliseconds of each warm run. Arrays come in scant's layouts.

mod cpc;
mod inputs;

use std::time::{Duration, Instant};

use burn::prelude::*;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use serde_json::{Value, json};

use inputs::Inputs;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A result, in the order of its axes that the reference has. Four axes hold them all without a copy.
type Output = Tensor<4>;
type Run = Box<dyn FnMut() -> Vec<Output>>;

fn main() -> Result<()> {
    let software = std::env::args().any(|argument| argument == "--software");
    let device = Device::wgpu(if software { DeviceKind::Cpu } else { DeviceKind::DefaultDevice });
    println!("{}", json!(device.identity().map(|identity| identity.name)));
    for line in std::io::stdin().lines() {
        let case: Value = serde_json::from_str(&line?)?;
        let text = |key: &str| case[key].as_str().unwrap_or_default();
        let inputs = Inputs { file: std::fs::read(text("inputs"))?, device: device.clone() };
        let mut run = match text("family") {
            "matmul" => matmul(&inputs, case["transposed"] == true),
            "conv2d-train" => convolution(&inputs, case["stride"].as_u64().unwrap_or(1) as usize),
            "gru-sequence" => gru(&inputs),
            "bilinear" => bilinear(&inputs),
            "cpc" => cpc::step(inputs),
            other => return Err(format!("Burn has no {other}").into()),
        };
        let results: Vec<_> = run().into_iter().map(|output| output.into_data().as_bytes().to_vec()).collect();
        std::fs::write(text("results"), results.concat())?;
        println!("{}", json!(samples(&device, &mut run)?));
    }
    Ok(())
}

/// Times as `scant bench` does.
fn samples(device: &Device, run: &mut Run) -> Result<Vec<f64>> {
    let mut time = |repeats: u32| {
        let start = Instant::now();
        // Fusion would skip work whose results were dropped.
        let kept: Vec<_> = (0..repeats).map(|_| run()).collect();
        device.sync().map_err(|cause| cause.to_string())?;
        drop(kept);
        Result::Ok(start.elapsed() / repeats)
    };
    // Fusion and autotune can each take a run to settle.
    (0..3).try_for_each(|_| time(1).map(drop))?;
    let repeats = Duration::from_millis(20).div_duration_f64(time(1)?).clamp(1.0, 100.0) as u32;
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < 7 || start.elapsed() < Duration::from_millis(1500) {
        samples.push(1e3 * time(repeats)?.as_secs_f64());
    }
    Ok(samples)
}

fn matmul(inputs: &Inputs, transposed: bool) -> Run {
    let (a, b) = (inputs.tensor::<3>("a"), inputs.tensor::<3>("b"));
    let b = if transposed { b.transpose() } else { b };
    Box::new(move || vec![a.clone().matmul(b.clone()).unsqueeze()])
}

fn convolution(inputs: &Inputs, stride: usize) -> Run {
    let [images, weights, d_output] = ["images", "weights", "d_output"].map(|name| inputs.channels_last(name));
    let (bias, options) = (inputs.tensor("bias"), ConvOptions::new([stride; 2], [1; 2], [1; 2], 1));
    Box::new(move || {
        let [x, w] = [&images, &weights].map(|tensor| tensor.clone().autodiff().require_grad());
        let y = conv2d(x.clone(), w.clone(), Some(bias.clone().autodiff()), options.clone());
        let gradients = (y.clone() * d_output.clone().autodiff()).backward();
        let results = [Some(y.inner()), x.grad(&gradients), w.grad(&gradients)];
        results.into_iter().flatten().map(|result| result.permute([0, 2, 3, 1])).collect()
    })
}

fn gru(inputs: &Inputs) -> Run {
    let (gru, x) = (inputs.gru("gru"), inputs.tensor::<3>("x"));
    Box::new(move || vec![gru.forward(x.clone(), None).narrow(1, x.dims()[1] - 1, 1).unsqueeze()])
}

fn bilinear(inputs: &Inputs) -> Run {
    let (contexts, maps, candidates) = (inputs.tensor("contexts"), inputs.tensor("maps"), inputs.tensor("candidates"));
    Box::new(move || vec![cpc::scores(contexts.clone(), maps.clone(), candidates.clone()).unsqueeze()])
}
