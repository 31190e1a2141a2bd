//! A linear classifier on frozen features that learns from unlabeled examples too. A teacher is fitted to features
//! that were smoothed over each example's neighbours; the classifier learns its guesses, and so needs no graph.

use crate::Result;
use crate::gpu::Gpu;
use crate::model::{Architecture, HeadSpec, Member};
use crate::nn::EncoderSpec;
use crate::objectives::HEAD;
use crate::recipes::encoded::Encoded;
use crate::recipes::neighbours::smoothed;
use crate::recipes::pool::{Pool, Scored};
use crate::recipes::ridge::{Affine, soft_labels};
use crate::recipes::subspace::Matrix;
use crate::recipes::{class_count, class_shares};
use crate::train::Observer;

const TEACHER_PENALTY: f64 = 0.3;
const GUESS_TEMPERATURE: f32 = 0.1;
const PENALTY: f64 = 1.0;
/// On pretrained features it relearns its own guesses, held to the classes' shares.
const PRETRAINED_ROUNDS: usize = 2;

pub(crate) fn fit(gpu: &Gpu, pool: &Pool, encoded: Encoded, observer: &mut Observer) -> Result<Scored> {
    let Encoded { frozen, features } = encoded;
    gpu.trim();
    let outputs = class_count(pool.data);
    let smooth = pool.remember("smoothed", || smoothed(gpu, &features, outputs, observer))?;
    let architecture = Architecture { network: frozen.network.clone(), head: HeadSpec::Linear, outputs };
    pool.cross_fit(observer, |known, tick| {
        tick()?;
        let teacher = Affine::fit(&smooth.select_columns(&known.places), &known.labels, TEACHER_PENALTY)?;
        let kept: Vec<_> = (0..features.ncols()).filter(|place| known.held_out.binary_search(place).is_err()).collect();
        let learn =
            |guesses: Matrix| Affine::fit(&features.select_columns(&kept), &guesses.select_columns(&kept), PENALTY);
        let scores = teacher.apply(&smooth);
        let head = if let EncoderSpec::Pretrained { .. } = frozen.network.encoder.base() {
            let shares =
                class_shares::estimate(&smooth, pool.labeled(), known, PENALTY)?.unwrap_or_else(|| known.shares());
            let round = |scores: &Matrix| learn(known.balanced(scores, GUESS_TEMPERATURE, &shares));
            (0..PRETRAINED_ROUNDS).try_fold(round(&scores)?, |head, _| round(&head.apply(&features)))?
        } else {
            learn(known.correct(soft_labels(&scores, GUESS_TEMPERATURE)))?
        };
        let arrays = frozen.arrays.clone().into_iter().chain(head.arrays(HEAD)).collect();
        Ok((Member { weight: 1.0, architecture: architecture.clone(), arrays }, head.apply(&features)))
    })
}
