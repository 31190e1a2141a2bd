//! The built-in demo: the same few labels, with and without the unlabeled examples. `assets/README.md` credits the
//! data.

use rand::seq::SliceRandom;

use super::{Demand, Runtime};
use crate::data::{Dataset, Examples, KeepLabels, ReadOptions, Source, load};
use crate::model::Evaluation;
use crate::recipes::{Method, Options, train};
use crate::train::Progress;
use crate::{Key, Result};

const LABELS: usize = 50;

#[derive(Clone, Copy, strum::VariantArray, strum::IntoStaticStr, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum DemoKind {
    /// Predict how far diabetes has progressed after a year
    Table,
    /// Recognise handwritten digits
    Images,
}

pub(crate) struct Demo {
    pub name: &'static str,
    pub credit: &'static str,
    /// A paper's baseline, which is given the labeled examples alone; the paper's own method; and the default.
    pub methods: [Method; 3],
    pub training: Dataset,
    pub test: Dataset,
    seed: u64,
}

impl Demo {
    /// Sets a third of the examples aside for testing, and hides all but a few labels of the others.
    pub fn new(kind: DemoKind, seed: u64) -> Result<Self> {
        let mut options = ReadOptions::default();
        let (name, credit, bytes, [baseline, method]): (_, _, &[u8], _) = match kind {
            DemoKind::Table => {
                options.target = Some("progression".into());
                let credit = "Progression of diabetes after a year (Efron, Hastie, Johnstone and Tibshirani, 2004)";
                ("diabetes", credit, include_bytes!("../../assets/diabetes.csv"), [Method::Dkl, Method::Ssdkl])
            }
            DemoKind::Images => {
                options.labels.push(Source::memory("labels", &include_bytes!("../../assets/digits-labels.idx")[..]));
                let credit = "Handwritten digits of 8 x 8 px (Alpaydin and Kaynak, 1998)";
                let images = include_bytes!("../../assets/digits-images.idx.gz");
                ("digits", credit, images, [Method::Supervised, Method::Cpc])
            }
        };
        let all = load(&Source::memory(name, bytes), &options)?;
        let mut order = Vec::from_iter(0..all.examples.len());
        order.shuffle(&mut Key(seed).named("demo").rng());
        let (test, rest) = order.split_at(order.len() / 3);
        let mut training = all.select(rest);
        training.keep_labels(KeepLabels::Count(LABELS), seed)?;
        Ok(Self { name, credit, methods: [baseline, method, Method::Auto], training, test: all.select(test), seed })
    }

    /// Trains one of its methods, and scores it on the test examples.
    pub fn score(
        &self,
        runtime: &Runtime,
        method: Method,
        steps: Option<usize>,
        mut observer: impl FnMut(Progress) -> Result<()> + Send,
    ) -> Result<Evaluation> {
        let data =
            if method == self.methods[0] { &self.training.select(&self.training.labeled()) } else { &self.training };
        let images = matches!(data.examples, Examples::Images(_));
        let steps = if images { (method != Method::Auto).then(|| steps.unwrap_or(200)) } else { steps };
        let options = Options { method, seed: self.seed, steps, no_flip: images, ..Default::default() };
        runtime.run(&Demand::of_training(data, &options), |gpu| {
            let model = train(gpu, data, &options, &mut observer)?.model;
            let mut evaluator = model.predictor(gpu)?.evaluator(0.9);
            evaluator.add(&self.test.examples, &self.test.labels).and_then(|()| evaluator.finish())
        })
    }
}
