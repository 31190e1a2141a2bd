//! An objective of your own on the built-in encoders and loop: entropy minimisation (Grandvalet and Bengio), which asks
//! the classifier to be sure about the unlabeled examples.

use scant::Result;
use scant::autograd::Tensor;
use scant::data::{BatchSize, KeepLabels, ReadOptions, Source, load};
use scant::gpu::Gpu;
use scant::model::Scores;
use scant::objectives::{CustomObjective, LinearClassifier, Objective, Step};
use scant::recipes::{Method, Options, train};

struct LowEntropy(LinearClassifier);

impl Objective for LowEntropy {
    fn batch_size(&self) -> BatchSize {
        self.0.settings.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let [cross_entropy, unlabeled_logits] = self.0.split(step, &step.parts()?)?;
        let negative_entropy =
            unlabeled_logits.softmax()?.mul(&unlabeled_logits.log_softmax()?)?.sum_axis(1)?.mean()?;
        // Its weight rises over the run: early guesses are not worth being sure of.
        cross_entropy.sub(&negative_entropy.scale(0.3 * step.share)?)
    }
}

fn main() -> Result<()> {
    let asset = |name| Source::path(format!("{}/assets/{name}", env!("CARGO_MANIFEST_DIR")));
    let labels = vec![asset("digits-labels.idx")];
    let all = load(&asset("digits-images.idx.gz"), &ReadOptions { labels, ..Default::default() })?;
    let (mut data, test) = (all.select(&Vec::from_iter(0..1300)), all.select(&Vec::from_iter(1300..1797)));
    data.keep_labels(KeepLabels::Count(100), 0)?;

    // The method lends its encoder and its batch of labeled and unlabeled images.
    let mut options = Options::default();
    (options.method, options.steps, options.no_flip) = (Method::MeanTeacher, Some(150), true);
    options.objective =
        Some(CustomObjective::new(|builder, settings| LinearClassifier::new(builder, settings).map(LowEntropy)));
    let gpu = Gpu::new()?;
    let model = train(&gpu, &data, &options, &mut |_| Ok(()))?.model;

    let mut evaluator = model.predictor(&gpu)?.evaluator(0.9);
    evaluator.add(&test.examples, &test.labels)?;
    let Scores::Classification(scores) = evaluator.finish()?.scores else { unreachable!("digits are classes") };
    println!("accuracy {:.3} from 100 labels", scores.accuracy);
    assert!(scores.accuracy > 0.5);
    Ok(())
}

#[test]
fn it_learns() -> Result<()> {
    main()
}
