//! A linear classifier on frozen features that learns from unlabeled examples too. A teacher is fitted to features
//! that were smoothed over each example's neighbours; the classifier learns its guesses, and so needs no graph.

use super::class_count;
use super::dictionary::Frozen;
use super::neighbours::smoothed;
use super::pool::{Pool, Scored};
use super::ridge::{Affine, soft_labels};
use crate::Result;
use crate::gpu::Gpu;
use crate::model::{Architecture, HeadSpec, Member};
use crate::objectives::HEAD;
use crate::train::Observer;

const TEACHER_PENALTY: f64 = 0.3;
const GUESS_TEMPERATURE: f32 = 0.1;
const PENALTY: f64 = 1.0;

pub(super) fn fit(gpu: &Gpu, pool: &Pool, frozen: &Frozen, observer: &mut Observer) -> Result<Scored> {
    let features =
        pool.remember("features", || frozen.features(gpu, &pool.data.examples, &pool.examples, "features", observer))?;
    gpu.trim();
    let outputs = class_count(pool.data);
    let smooth = pool.remember("smoothed", || smoothed(gpu, &features, outputs, observer))?;
    let architecture = Architecture { network: frozen.network.clone(), head: HeadSpec::Linear, outputs };
    pool.cross_fit(observer, |known, tick| {
        tick()?;
        let teacher = Affine::fit(&smooth.select_columns(&known.places), &known.labels, TEACHER_PENALTY)?;
        let guesses = known.correct(soft_labels(&teacher.apply(&smooth), GUESS_TEMPERATURE));
        let kept: Vec<_> = (0..features.ncols()).filter(|place| known.held_out.binary_search(place).is_err()).collect();
        let head = Affine::fit(&features.select_columns(&kept), &guesses.select_columns(&kept), PENALTY)?;
        let arrays = frozen.arrays.clone().into_iter().chain(head.arrays(HEAD)).collect();
        Ok((Member { weight: 1.0, architecture: architecture.clone(), arrays }, head.apply(&features)))
    })
}
