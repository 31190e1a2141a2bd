//! Gradients and weights, through the library. Each test starts itself again, as the ranks of a job.

use scant::autograd::{Tape, Tensor};
use scant::cases::relative_error;
use scant::data::{BatchSize, Dataset, KeepLabels, Labels, ReadOptions, Sampler, Source, load};
use scant::gpu::Gpu;
use scant::nn::{
    Arrays, Augment, Augmentation, Builder, Clipping, EncoderSpec, Network, NetworkSpec, Pooling, Preprocessing, Rates,
};
use scant::objectives::{
    ClassifierSettings, ContextSettings, Cpc, FixMatch, Head, Objective, Step, Supervised, Targets,
};
use scant::train::{Plan, Ranks, Schedule, Trainer};
use scant::{Error, Key, Result};

use crate::{asset, mpirun};

const BATCH: BatchSize = BatchSize { labeled: 6, unlabeled: 12 };

/// Has each rank of a job of each size run `work`, and returns what they gave.
fn on_ranks(sizes: &[usize], work: impl Fn(&Job, &Ranks) -> Result<Vec<u8>>) -> Result<Vec<Vec<Vec<u8>>>> {
    let ranks = Ranks::join()?;
    if ranks.share().ranks > 1 {
        std::fs::write(ranks.share().rank.to_string(), work(&Job::new()?, &ranks).unwrap()).unwrap();
        return Ok(Vec::new());
    }
    let job = |&size: &usize| {
        let (folder, test) = (tempfile::tempdir().unwrap(), std::thread::current());
        let mut command = mpirun(size, folder.path());
        let output = command
            .arg(std::env::current_exe().unwrap())
            .args([test.name().unwrap(), "--exact", "--nocapture"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (0..size).map(|rank| std::fs::read(folder.path().join(rank.to_string())).unwrap()).collect()
    };
    Ok(sizes.iter().map(job).collect())
}

fn assert_ranks_agree(sizes: &[usize], work: impl Fn(&Job, &Ranks) -> Result<Arrays>) -> Result<()> {
    for results in on_ranks(sizes, |job, ranks| Ok(bytemuck::cast_slice(&flat(&work(job, ranks)?)).into()))? {
        assert!(!results[0].is_empty() && results.iter().all(|result| *result == results[0]));
    }
    Ok(())
}

fn flat(arrays: &Arrays) -> Vec<f32> {
    arrays.values().flat_map(|array| array.values.clone()).collect()
}

fn assert_close(got: &Arrays, expected: &[f32]) {
    let error = relative_error(&flat(got), &Vec::from_iter(expected.iter().copied().map(f64::from)));
    assert!(error < 1e-5, "off by {error}");
}

struct Job {
    gpu: Gpu,
    data: Dataset,
}

impl Job {
    fn new() -> Result<Self> {
        let (labels, keep_labels) = (vec![Source::path(asset("digits-labels.idx"))], Some(KeepLabels::Count(30)));
        let options = ReadOptions { labels, keep_labels, ..Default::default() };
        Ok(Self { gpu: Gpu::new()?, data: load(&Source::path(asset("digits-images.idx.gz")), &options)? })
    }

    fn network(&self, builder: &mut Builder) -> Result<(Network, ClassifierSettings)> {
        let (preprocessing, pooling) = (Preprocessing::fit(&self.data)?, Pooling::Grid);
        let encoder = EncoderSpec::Conv { grid: 2, filters: vec![8, 8], width: 8 };
        let network = NetworkSpec { preprocessing, encoder, pooling }.build(&self.gpu, builder)?;
        let Labels::Classes(classes) = &self.data.labels else { panic!("digits have classes") };
        let (parts, labels) =
            (network.encoder.shape(), Targets::single(Vec::from_iter(classes.iter().flatten().copied()), 1));
        Ok((network, ClassifierSettings { parts, pooling, classes: 10, labels, batch: BATCH, head: Head::Softmax }))
    }

    fn sampler(&self) -> Sampler {
        Sampler::new(self.data.labeled(), self.data.unlabeled(), Key(1))
    }

    /// Trained for some steps from `start`, and what that ended with.
    fn train<O: Objective + 'static>(
        &self,
        (ranks, start): (&Ranks, &Arrays),
        (steps, strength): (usize, Augment),
        objective: impl Fn(&mut Builder, ClassifierSettings) -> Result<O>,
    ) -> Result<(Trainer<'_>, Result<()>)> {
        let mut builder = Builder::random(1, Key(0)).starting_from(start);
        let (network, settings) = self.network(&mut builder)?;
        let objective = Box::new(objective(&mut builder, settings)?);
        let plan = Plan {
            stage: "test".into(),
            steps,
            time: None,
            rates: Rates { network: 0.01, kernel: 0.0, weight_decay: 0.01, clipping: Clipping::Norm(5.0) },
            schedule: Schedule::Constant,
            precision: Default::default(),
            augmentation: Augmentation { strength, flip: true, ..Augmentation::NONE },
            key: Key(2),
        };
        let trainer =
            Trainer::new(network, objective, builder.build(&self.gpu)?, &self.data.examples, self.sampler(), plan)?;
        let mut trainer = trainer.with_ranks(ranks)?;
        let outcome = trainer.run(&mut |_| Ok(()));
        Ok((trainer, outcome))
    }
}

fn supervised(builder: &mut Builder, settings: ClassifierSettings) -> Result<Supervised> {
    // A fold holds some labels out, so the ranks use unequal numbers of them.
    let labels = Targets { used: vec![(0..30).map(|place| place % 3 > 0).collect()], ..settings.labels };
    Supervised::new(builder, settings.pooling.width(settings.parts), 10, labels, BATCH.labeled, settings.head)
}

fn cpc(builder: &mut Builder, settings: ClassifierSettings) -> Result<Cpc> {
    Cpc::new(builder, settings, ContextSettings { parts: 1, skipped: 0, units: 4, reduced_width: None }, 2.0)
}

#[test]
fn two_ranks_give_the_gradient_of_the_joined_batch() -> Result<()> {
    assert_ranks_agree(&[2], |job, ranks| {
        let (alone, step) = (&Ranks::default(), (1, Augment::Weak));
        // A head this sure of itself gives fixmatch guesses to learn from.
        let mut start = job.train((alone, &Arrays::new()), step, supervised)?.0.download()?;
        start.get_mut("head.weight").unwrap().values.iter_mut().for_each(|weight| *weight *= 100.0);
        let plain = |ranks| job.train((ranks, &start), step, supervised)?.0.gradients();
        assert_close(&plain(ranks)?, &flat(&plain(alone)?));
        let fixmatch =
            |ranks, weight| job.train((ranks, &start), step, |b, s| FixMatch::new(b, s, weight))?.0.gradients();
        let shared = fixmatch(ranks, 1.0)?;
        assert_close(&shared, &flat(&fixmatch(alone, 1.0)?));
        assert_ne!(fixmatch(alone, 1.0)?, fixmatch(alone, 0.0)?);
        Ok(shared)
    })
}

#[test]
fn for_cpc_they_give_the_mean_of_the_gradients_of_their_halves() -> Result<()> {
    assert_ranks_agree(&[2], |job, ranks| {
        let shared = job.train((ranks, &Arrays::new()), (1, Augment::None), cpc)?.0.gradients()?;
        let (batch, mut mean) = (job.sampler().batch(0, BATCH), vec![0.0; flat(&shared).len()]);
        for (rank, key) in [Key(2).at(0), Key(2).at(0).at(1)].into_iter().enumerate() {
            let half = |all: &[usize]| Vec::from_iter(all.iter().copied().skip(rank).step_by(2));
            let (mut builder, tape) = (Builder::random(1, Key(0)), Tape::new());
            let (network, settings) = job.network(&mut builder)?;
            let labels = Vec::from_iter(half(&batch.labeled).into_iter().map(|place| settings.labels.values[place]));
            let (cpc, parameters) = (cpc(&mut builder, settings)?, builder.build(&job.gpu)?);
            let weights = parameters.watch(&tape, |_| true);
            let parts = network.parts(&weights, &job.data.examples, &half(&batch.examples), Augmentation::NONE)?;
            let noise = Tensor::normal(&job.gpu, key, &[batch.examples.len(), 4])?;
            let gradients = tape.backward(&cpc.terms(&weights, &parts, &labels, &noise)?.loss)?;
            let own = shared
                .keys()
                .flat_map(|name| gradients.of(&weights[parameters.find(name).unwrap()]).unwrap().to_vec().unwrap());
            mean.iter_mut().zip(own).for_each(|(mean, own)| *mean += own / 2.0);
        }
        assert_close(&shared, &mean);
        Ok(shared)
    })
}

#[test]
fn all_ranks_hold_the_same_bits_after_fifty_steps() -> Result<()> {
    assert_ranks_agree(&[2, 3], |job, ranks| {
        let (trainer, outcome) = job.train((ranks, &Arrays::new()), (50, Augment::Strong), cpc)?;
        outcome.and_then(|()| trainer.download())
    })
}

/// From halfway on, the loss of one rank is NaN.
struct Poisoned(Supervised, bool);

impl Objective for Poisoned {
    fn batch_size(&self) -> BatchSize {
        self.0.batch_size()
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        self.0.loss(step)?.affine(1.0, if self.1 && step.share >= 0.5 { f32::NAN } else { 0.0 })
    }
}

#[test]
fn a_step_that_one_rank_must_skip_is_skipped_by_all() -> Result<()> {
    assert_ranks_agree(&[2], |job, ranks| {
        let poisoned =
            |builder: &mut Builder, settings| Ok(Poisoned(supervised(builder, settings)?, !ranks.is_leader()));
        let (trainer, outcome) = job.train((ranks, &Arrays::new()), (12, Augment::None), poisoned)?;
        assert!(matches!(outcome, Err(Error::Diverged { step: 7 })), "{outcome:?}");
        trainer.download()
    })
}
