//! The four directions of `cpc` and `ccpc` share their launches. That must give what they give one by one.

use std::collections::BTreeMap;

use scant::autograd::{Tape, Tensor};
use scant::cases::relative_error;
use scant::data::BatchSize;
use scant::gpu::Gpu;
use scant::nn::{Arrays, Builder, Parts, Pooling, Weights};
use scant::objectives::Head;
use scant::objectives::{Ccpc, CcpcDraws, ClassifierSettings, ContextSettings, Cpc, Targets};
use scant::{Key, Result};

use crate::{both_back_ends, native};

const EXAMPLES: usize = 5;
const SIDE: usize = 4;
const WIDTH: usize = 6;
const CLASSES: usize = 3;
const LABELS: [u32; 2] = [2, 0];
/// With two steps of context, the GRU's weights from its state take part too.
const CONTEXT: ContextSettings = ContextSettings { parts: 2, skipped: 0, units: 8, reduced_width: None };
const PREFIXES: [&str; 4] = ["cpc.", "cpc.up.", "cpc.right.", "cpc.left."];

/// The terms of a loss that depend on the direction, from the weights, the parts and the contexts' noise.
type Loss = Box<dyn Fn(&Weights, &Parts, &Tensor) -> Result<Tensor>>;
/// Declares an objective, in all directions or only downward.
type Declare = fn(&mut Builder, bool) -> Result<Loss>;

fn settings() -> ClassifierSettings {
    let (labels, batch) = (Targets::single(LABELS, 1), BatchSize { labeled: 2, unlabeled: EXAMPLES - 2 });
    // The mean of the patches does not change when the grid is turned.
    ClassifierSettings {
        parts: [SIDE, SIDE, WIDTH],
        pooling: Pooling::Mean,
        classes: CLASSES,
        labels,
        batch,
        head: Head::Softmax,
    }
}

fn cpc(builder: &mut Builder, in_all_directions: bool) -> Result<Loss> {
    let cpc = Cpc::new(builder, settings(), CONTEXT, 1.0)?;
    let cpc = if in_all_directions { cpc.in_all_directions(builder)? } else { cpc };
    Ok(Box::new(move |weights, parts, noise| Ok(cpc.terms(weights, parts, &LABELS, noise)?.nce)))
}

fn ccpc(builder: &mut Builder, in_all_directions: bool) -> Result<Loss> {
    let ccpc = Ccpc::new(builder, settings(), CONTEXT, 1.0)?;
    let ccpc = if in_all_directions { ccpc.in_all_directions(builder)? } else { ccpc };
    Ok(Box::new(move |weights, parts, noise| {
        let gumbel = Tensor::normal(noise.gpu(), Key(1), &[EXAMPLES - LABELS.len(), CLASSES])?;
        let draws = CcpcDraws { noise: noise.clone(), gumbel, temperature: 0.7 };
        let terms = ccpc.terms(weights, parts, &LABELS, &draws)?;
        terms.nce.add(&terms.kl_context)
    }))
}

/// Weights for all directions, of which no two are alike.
fn weights_for(declare: Declare) -> Result<Arrays> {
    let (gpu, mut builder) = (native(), Builder::random(1, Key(0)));
    drop(declare(&mut builder, true)?);
    let mut arrays = builder.build(&gpu)?.download()?;
    for (name, array) in &mut arrays {
        array.values = Tensor::normal(&gpu, Key(2).named(name), &array.shape)?.scale(0.3)?.to_vec()?;
    }
    Ok(arrays)
}

/// The patches in the order in which reading downward is reading in this direction.
fn turned(direction: usize) -> Vec<Option<u32>> {
    let source = |patch: usize| {
        let (example, sequence, step) = (patch / (SIDE * SIDE), patch / SIDE % SIDE, patch % SIDE);
        let back = SIDE - 1 - step;
        let (column, row) = [(sequence, step), (sequence, back), (step, sequence), (back, sequence)][direction];
        Some(((example * SIDE + column) * SIDE + row) as u32)
    };
    (0..EXAMPLES * SIDE * SIDE).map(source).collect()
}

/// The loss and its gradients by name, in all directions or `only` in one.
fn results(gpu: &Gpu, declare: Declare, all: &Arrays, only: Option<usize>) -> Result<BTreeMap<String, Vec<f32>>> {
    let (direction, sequences) = (only.unwrap_or(0), EXAMPLES * SIDE);
    let name_among_all = |name: &str| name.replacen(PREFIXES[0], PREFIXES[direction], 1);
    let is_used = |name: &&String| only.is_none() || !PREFIXES[1..].iter().any(|other| name.starts_with(other));
    let arrays: Arrays =
        all.keys().filter(is_used).map(|name| (name.clone(), all[&name_among_all(name)].clone())).collect();
    let mut builder = Builder::stored(1, &arrays);
    let loss = declare(&mut builder, only.is_none())?;
    let (parameters, tape) = (builder.build(gpu)?, Tape::new());
    let weights = parameters.watch(&tape, |_| true);

    let patches = tape.watch(&Tensor::normal(gpu, Key(3), &[sequences * SIDE, WIDTH])?);
    let features = patches.embedding(&turned(direction))?.reshape(&[1, EXAMPLES, SIDE, SIDE, WIDTH])?;
    let noise = Tensor::normal(gpu, Key(4), &[PREFIXES.len() * sequences, CONTEXT.units])?;
    let noise =
        if only.is_some() { noise.narrow(0, direction * sequences..(direction + 1) * sequences)? } else { noise };
    let loss = loss(&weights, &Parts { features, real: None }, &noise)?;

    let gradients = tape.backward(&loss)?;
    let mut results = BTreeMap::from([("loss".to_owned(), loss.to_vec()?)]);
    results.insert("patches".into(), gradients.of(&patches).unwrap().to_vec()?);
    for name in arrays.keys() {
        let (param, elements) = parameters.locate(name).unwrap();
        if let Some(gradient) = gradients.of(&weights[param]) {
            results.insert(name_among_all(name), gradient.to_vec()?[elements].to_vec());
        }
    }
    Ok(results)
}

#[test]
fn four_directions_at_once_give_the_loss_and_gradients_of_each_in_turn() -> Result<()> {
    for gpu in both_back_ends() {
        for declare in [cpc as Declare, ccpc] {
            let (weights, mut sums) = (weights_for(declare)?, BTreeMap::<String, Vec<f64>>::new());
            for direction in 0..PREFIXES.len() {
                for (name, values) in results(&gpu, declare, &weights, Some(direction))? {
                    let sum = sums.entry(name).or_insert_with(|| vec![0.0; values.len()]);
                    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += f64::from(value));
                }
            }
            let at_once = results(&gpu, declare, &weights, None)?;
            assert!(at_once.keys().eq(sums.keys()) && at_once.contains_key("cpc.left.predictors"));
            for (name, values) in &at_once {
                let error = relative_error(values, &sums[name]);
                assert!(error <= 1e-5, "{name} is off by {error:e} on {}", gpu.info().name);
            }
        }
    }
    Ok(())
}

/// Checkpoints rely on this.
#[test]
fn each_direction_is_stored_and_restored_under_its_own_names() -> Result<()> {
    let weights = weights_for(cpc)?;
    for prefix in PREFIXES {
        assert_eq!(weights[&format!("{prefix}predictors")].shape, [1, SIDE - CONTEXT.parts, WIDTH, CONTEXT.units]);
    }
    for gpu in both_back_ends() {
        let mut builder = Builder::random(1, Key(0));
        drop(cpc(&mut builder, true)?);
        let parameters = builder.build(&gpu)?;
        parameters.restore(&weights)?;
        assert_eq!(parameters.download()?, weights);
        let mut lacking = weights.clone();
        lacking.remove("cpc.right.predictors");
        assert!(parameters.restore(&lacking).unwrap_err().to_string().contains("cpc.right.predictors"));
    }
    Ok(())
}
