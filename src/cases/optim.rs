//! AdamW, with and without clipping and loss scaling, and the moving average.

use super::case::Values;
use super::{Case, spelled};
use crate::Result;
use crate::autograd::Tensor;
use crate::gpu::Gpu;
use crate::kernels::optim::{Flat, MAX_FLATS, Status, adamw, average, gate};

const STEPS: usize = 3;
const RATE: f32 = 0.1;
const DECAY: f32 = 0.2;

pub(super) fn checks() -> Vec<Case> {
    let single = [4, 252, 260]
        .into_iter()
        .flat_map(|len| [steps(len, f32::MAX, f32::MAX), steps(len, 1.5, f32::MAX), averaged(len)]);
    let lens: [&[usize]; 4] = [&[64, 128], &[192, 64, 64], &[64, 20_032, 128, 64], &[64, 128, 64, 64, 320, 64]];
    single.chain(lens.map(several_flats)).chain([steps(260, f32::MAX, 0.7), replaced_average()]).collect()
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![steps(1 << 18, 1.5, f32::MAX)]
}

fn averaged(len: usize) -> Case {
    let run = |_: &Gpu, x: &[Tensor]| {
        let averages = x[0].scale(1.0)?;
        average(averages.buffer(), x[1].buffer(), RATE).map(|()| vec![averages])
    };
    let reference = |x: &[Values]| vec![x[0].iter().zip(&x[1]).map(|(a, w)| a + f64::from(RATE) * (w - a)).collect()];
    Case::kernel(format!("average/{len}"), &[&[len], &[len]], run, reference)
}

/// At a rate of 1 nothing is left of the old average, not even a rounding error of its size.
fn replaced_average() -> Case {
    let run = |_: &Gpu, x: &[Tensor]| {
        let averages = x[0].scale(1e6)?;
        average(averages.buffer(), x[1].buffer(), 1.0).map(|()| vec![averages])
    };
    Case::kernel("average/replaced-8".into(), &[&[8], &[8]], run, |x| vec![x[1].clone()])
}

/// Gradients grow from step to step: Adam would not notice clipping that scaled them all alike.
fn steps(len: usize, max_norm: f32, max_element: f32) -> Case {
    let run = move |gpu: &Gpu, x: &[Tensor]| {
        let weights = x[0].scale(1.0)?;
        let status = gpu.upload(&[Status::default()])?;
        let [means, squares, loss] = [gpu.zeros(len)?, gpu.zeros(len)?, gpu.zeros(1)?];
        for (gradient, loss_scale) in x[1..].iter().zip([1.0, 1024.0, 0.25]) {
            let gradient = gradient.scale(loss_scale)?;
            gate(&status, &loss, &[gradient.buffer()], max_norm, loss_scale)?;
            let flat = Flat { weights: weights.buffer(), offset: 0, learning_rate: RATE, weight_decay: DECAY };
            adamw(&status, [gradient.buffer(), &means, &squares], &[flat], max_element)?;
        }
        Ok(vec![weights, Tensor::from_buffer(means, &[len])?, Tensor::from_buffer(squares, &[len])?])
    };
    let reference = move |x: &[Values]| {
        let mut weights = x[0].clone();
        let mut means = vec![0.0; len];
        let mut squares = vec![0.0; len];
        for (step, gradient) in (1..).zip(&x[1..]) {
            let clip = (f64::from(max_norm) / gradient.iter().map(|g| g * g).sum::<f64>().sqrt()).min(1.0);
            for i in 0..len {
                let clipped = (clip * gradient[i]).clamp((-max_element).into(), max_element.into());
                means[i] = 0.9 * means[i] + 0.1 * clipped;
                squares[i] = 0.999 * squares[i] + 0.001 * clipped.powi(2);
                let mean = means[i] / (1.0 - 0.9f64.powi(step));
                let square = squares[i] / (1.0 - 0.999f64.powi(step));
                weights[i] -= f64::from(RATE) * (mean / (square.sqrt() + 1e-8) + f64::from(DECAY) * weights[i]);
            }
        }
        vec![weights, means, squares]
    };
    let clipping = [(max_norm, "-clipped"), (max_element, "-clipped-elements")].into_iter().find(|it| it.0 < f32::MAX);
    let name = format!("adamw/{STEPS}x{len}{}", clipping.map_or("", |it| it.1));
    let case = Case::kernel(name, &[&[len][..]; STEPS + 1], run, reference).flops(STEPS * 16 * len);
    (1..=STEPS).fold(case, |case, step| case.fill(step, move |_, draw| draw * step as f32))
}

/// One clipped step on buffers of these lengths, each with its own rate and decay. The lengths keep views aligned.
fn several_flats(lens: &'static [usize]) -> Case {
    const MAX_NORM: f32 = 1.5;
    let total = lens.iter().sum();
    let offset = |flat: usize| lens[..flat].iter().sum::<usize>();
    let settings = |flat: usize| [RATE, DECAY].map(|setting| setting * (1 + flat) as f32);
    let run = move |gpu: &Gpu, x: &[Tensor]| {
        let own = |flat: usize| x[0].narrow(0, offset(flat)..offset(flat + 1));
        let mut results = (0..lens.len()).map(own).collect::<Result<Vec<_>>>()?;
        let status = gpu.upload(&[Status::default()])?;
        let gradients = x[1].buffer();
        let [means, squares, loss] = [gpu.zeros(total)?, gpu.zeros(total)?, gpu.zeros(1)?];
        let views = Vec::from_iter((0..lens.len()).map(|flat| gradients.view(offset(flat), lens[flat])));
        gate(&status, &loss, &Vec::from_iter(&views), MAX_NORM, 1.0)?;
        let flats = Vec::from_iter(results.iter().enumerate().map(|(flat, weights)| {
            let [learning_rate, weight_decay] = settings(flat);
            Flat { weights: weights.buffer(), offset: offset(flat), learning_rate, weight_decay }
        }));
        flats.chunks(MAX_FLATS).try_for_each(|flats| adamw(&status, [gradients, &means, &squares], flats, f32::MAX))?;
        results.extend([Tensor::from_buffer(means, &[total])?, Tensor::from_buffer(squares, &[total])?]);
        Ok(results)
    };
    let reference = move |x: &[Values]| {
        let clip = (f64::from(MAX_NORM) / x[1].iter().map(|g| g * g).sum::<f64>().sqrt()).min(1.0);
        let clipped = Vec::from_iter(x[1].iter().map(|gradient| clip * gradient));
        let updated = |flat: usize| {
            let [rate, decay] = settings(flat).map(f64::from);
            let weight = |i: usize| x[0][i] - rate * (clipped[i] / (clipped[i].abs() + 1e-8) + decay * x[0][i]);
            (offset(flat)..offset(flat + 1)).map(weight).collect()
        };
        let means = clipped.iter().map(|gradient| 0.1 * gradient).collect();
        let squares = clipped.iter().map(|gradient| 0.001 * gradient * gradient).collect();
        (0..lens.len()).map(updated).chain([means, squares]).collect()
    };
    Case::kernel(format!("adamw/flats-{}", spelled(lens)), &[&[total], &[total]], run, reference)
}
