//! The loop that trains one stage: it records steps, checks them for faults, and saves its state.

use std::time::Duration;

use super::loss_scale::LossScale;
use super::state::{Position, State};
use super::{CheckpointEntry, Checkpoints, Pace, Ranks, Schedule};
use crate::autograd::{Fault, Tape};
use crate::data::{Examples, Sampler};
use crate::gpu::{Phase, Precision};
use crate::nn::{AdamW, Arrays, Augmentation, Network, Parameters, Rates, prefixed, unprefixed};
use crate::notices::note;
use crate::objectives::{Objective, Step};
use crate::{Error, Key, Result};

/// Reading from the device makes the host wait, so the losses and fault flags are checked once in this many steps.
const CHECK_EVERY: usize = 10;
/// Training has diverged when the loss is this many times the size of the first one, even if it is finite.
const DIVERGED_LOSS_RATIO: f32 = 1e3;
/// Training has diverged when a weight is this large. The loss may not show it, as layer norm or a GP can keep the loss
/// bounded whatever the weights do.
const DIVERGED_WEIGHT: f32 = 1e4;

/// How one stage of training runs.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The stage's name in progress reports and checkpoints.
    pub stage: String,
    /// How many updates to make.
    pub steps: usize,
    /// A time budget. With one, `steps` is a first guess that is corrected as the stage runs, so that it takes this
    /// long.
    pub time: Option<Duration>,
    /// The optimiser's settings at the peak of the schedule.
    pub rates: Rates,
    /// How the learning rates change.
    pub schedule: Schedule,
    /// The precision of a step's matrix products and convolutions. A Gaussian process needs f32.
    pub precision: Precision,
    /// How images are augmented. Each step derives its own random views from the key in here.
    pub augmentation: Augmentation,
    /// The source of the objective's random numbers.
    pub key: Key,
}

/// Where a stage has got to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The stage's name.
    pub stage: &'a str,
    /// The steps recorded so far.
    pub step: usize,
    /// The steps planned.
    pub steps: usize,
    /// Every few steps, the mean loss since the last such report.
    pub loss: Option<f32>,
}

/// A callback for each step. It can stop the training by returning an error.
pub type Observer<'a> = dyn FnMut(Progress) -> Result<()> + 'a;

/// A stage of training in progress.
pub struct Trainer<'a> {
    network: Network,
    objective: Box<dyn Objective>,
    parameters: Parameters,
    examples: &'a Examples,
    sampler: Sampler,
    optimizer: AdamW,
    plan: Plan,
    /// The steps sent to the device, which may yet skip some of them after a fault.
    recorded: usize,
    /// The steps whose updates are known to have been made.
    confirmed: usize,
    /// The steps that were confirmed when `advance` last returned.
    checked: usize,
    /// For each check so far, its step and the mean loss since the check before.
    losses: Vec<(usize, f32)>,
    /// Losses restored from a checkpoint that have yet to be reported to the observer.
    unreported: Vec<(usize, f32)>,
    checkpoints: Checkpoints,
    ranks: Ranks,
    pace: Pace,
    loss_scale: LossScale,
    check_every: usize,
}

impl<'a> Trainer<'a> {
    /// A stage that has not begun.
    pub fn new(
        network: Network,
        objective: Box<dyn Objective>,
        parameters: Parameters,
        examples: &'a Examples,
        sampler: Sampler,
        plan: Plan,
    ) -> Result<Self> {
        let optimizer = AdamW::new(&network.gpu, &parameters)?;
        Ok(Self {
            network,
            objective,
            parameters,
            examples,
            sampler,
            optimizer,
            loss_scale: LossScale::new(plan.precision),
            plan,
            recorded: 0,
            confirmed: 0,
            checked: 0,
            losses: Vec::new(),
            unreported: Vec::new(),
            checkpoints: Checkpoints::default(),
            ranks: Ranks::default(),
            pace: Pace::start(0),
            check_every: CHECK_EVERY,
        })
    }

    /// Shares each step with the other ranks, which must all run the same stage.
    pub fn with_ranks(mut self, ranks: &Ranks) -> Result<Self> {
        ranks.begin(&self.parameters.flats())?;
        self.plan.steps = ranks.leaders(self.plan.steps)?;
        self.ranks = ranks.clone();
        Ok(self)
    }

    /// The fraction of the stage, from 0 to 1, that was done when [`advance`](Self::advance) last returned.
    pub fn share(&self) -> f32 {
        self.checked as f32 / self.plan.steps as f32
    }

    /// Makes [`advance`](Self::advance) return after every step, at the price of a wait for the device each time.
    pub(crate) fn check_every_step(&mut self) {
        self.check_every = 1;
    }

    pub(crate) fn sampler(&mut self) -> &mut Sampler {
        &mut self.sampler
    }

    /// Trains to the end of the plan.
    pub fn run(&mut self, observer: &mut Observer) -> Result<()> {
        while self.advance(observer)? {}
        Ok(())
    }

    /// Trains until the device is next checked for faults, after which the parameters may be evaluated. Returns false,
    /// and does nothing, once the plan is complete.
    pub fn advance(&mut self, observer: &mut Observer) -> Result<bool> {
        for (step, loss) in std::mem::take(&mut self.unreported) {
            observer(Progress { stage: &self.plan.stage, step, steps: self.plan.steps, loss: Some(loss) })?;
        }
        if self.checked >= self.plan.steps {
            return Ok(false);
        }
        // The first step is checked on its own, because it gives the loss that later losses are compared with.
        let every = if self.checked == 0 || self.plan.steps <= CHECK_EVERY { 1 } else { self.check_every };
        let goal = (self.checked + 1).next_multiple_of(every).min(self.plan.steps);
        while self.confirmed < goal {
            self.step()?;
            let loss = if self.recorded >= goal { self.check()? } else { None };
            let progress = Progress { stage: &self.plan.stage, step: self.recorded, steps: self.plan.steps, loss };
            let outcome = self.ranks.defer_stop(observer(progress)).and(self.ranks.agreed_stop());
            let is_last = self.confirmed >= self.plan.steps;
            let is_due = self.checkpoints.is_due(Some(self.recorded).filter(|_| !is_last));
            if is_last || is_due || matches!(outcome, Err(Error::Interrupted)) {
                self.store_state()?;
            }
            outcome?;
            if is_due {
                self.checkpoints.save()?;
            }
        }
        self.checked = self.confirmed;
        Ok(true)
    }

    /// Reads the parameters back, unless they have diverged.
    pub fn download(&self) -> Result<Arrays> {
        let arrays = self.parameters.download()?;
        let is_bounded = arrays.values().flat_map(|array| &array.values).all(|value| value.abs() < DIVERGED_WEIGHT);
        if is_bounded { Ok(arrays) } else { Err(Error::Diverged { step: self.recorded }) }
    }

    /// Reads the last step's gradients back. They are averaged over the ranks and not yet clipped, and in f16 they are
    /// multiplied by the loss scale.
    pub fn gradients(&self) -> Result<Arrays> {
        self.optimizer.gradients(&self.parameters)
    }

    /// Records and submits one step. After the first few, a step allocates nothing on the device and reads nothing
    /// back, so the host prepares the next batch while the device works. Several ranks do wait, to average their
    /// gradients.
    pub fn step(&mut self) -> Result<()> {
        let gpu = self.network.gpu.clone();
        gpu.with_precision(self.plan.precision, || self.record())?;
        gpu.enter(Phase::Other);
        gpu.submit()
    }

    fn record(&mut self) -> Result<()> {
        let share = self.recorded as f32 / self.plan.steps as f32;
        let Self { network, objective, parameters, examples, optimizer, plan, recorded, ranks, .. } = self;
        network.gpu.enter(Phase::Forward);
        let batch = &self.sampler.share(*recorded, objective.batch_size(), ranks.share());
        let tape = Tape::new();
        let weights = &parameters.watch(&tape, |role| plan.rates.of(role) > 0.0);
        let augmentation =
            Augmentation { key: plan.augmentation.key.at(*recorded), share: ranks.share(), ..plan.augmentation };
        let key = plan.key.at(*recorded);
        let key = if ranks.is_leader() { key } else { key.at(ranks.share().rank) };
        let faults = &optimizer.faults();
        let loss = objective.loss(&Step { network, weights, examples, batch, augmentation, key, share, faults })?;

        network.gpu.enter(Phase::Backward);
        optimizer.loss_scale = self.loss_scale.factor.unwrap_or(1.0);
        optimizer.gather(parameters, weights, tape.scaled_backward(&loss, optimizer.loss_scale)?)?;

        network.gpu.enter(Phase::Optimiser);
        let factor = plan.schedule.factor(*recorded, plan.steps);
        let rates = Rates { network: factor * plan.rates.network, kernel: factor * plan.rates.kernel, ..plan.rates };
        ranks.average(&faults.0, &[vec![loss.buffer()], optimizer.flat_gradients(parameters, rates)].concat())?;
        optimizer.update(parameters, loss.buffer(), rates)?;
        objective.after_step(parameters)?;
        *recorded += 1;
        Ok(())
    }

    /// Reads the losses and fault flags, and returns the mean loss since the last check. After a fault the device skips
    /// every update, so rewinding to the faulty step repeats it exactly.
    fn check(&mut self) -> Result<Option<f32>> {
        let tally = self.optimizer.tally()?;
        self.confirmed += tally.steps;
        self.recorded = self.confirmed;
        self.pace.reach(self.confirmed);
        match self.plan.time {
            Some(time) => self.plan.steps = self.ranks.leaders(self.pace.steps_within(time))?,
            None => self.pace.forecast(&self.plan.stage, self.plan.steps),
        }
        let loss = (tally.steps > 0).then_some(tally.mean_loss);
        self.losses.extend(loss.map(|loss| (self.confirmed, loss)));
        let limit = self.losses.first().map(|(_, first)| DIVERGED_LOSS_RATIO * (1.0 + first.abs()));
        if loss.zip(limit).is_some_and(|(loss, limit)| loss > limit) {
            return Err(Error::Diverged { step: self.confirmed });
        }
        match tally.fault {
            None => self.loss_scale.count_sound_steps(tally.steps),
            Some(Fault::NotPositiveDefinite) => self.objective.stabilise()?,
            Some(Fault::NotFinite) if self.loss_scale.lower() => {}
            Some(Fault::NotFinite) => return Err(Error::Diverged { step: self.confirmed + 1 }),
        }
        Ok(loss)
    }

    /// Saves to these checkpoints under the stage's name, and resumes the stage if they already hold its state.
    pub(crate) fn with_checkpoints(mut self, checkpoints: &Checkpoints) -> Result<Self> {
        self.checkpoints = checkpoints.clone();
        let Some(State(at, arrays)) = checkpoints.get(&self.plan.stage)? else { return Ok(self) };
        note!("resuming", format!("{} goes on from step {}", self.plan.stage, at.confirmed));
        self.parameters.restore(&unprefixed(&arrays, "weights."))?;
        self.optimizer.restore(&self.parameters, &arrays, &at.status)?;
        self.objective.restore(&unprefixed(&arrays, "objective."), &self.parameters)?;
        (self.recorded, self.confirmed, self.checked) = (at.recorded, at.confirmed, at.checked);
        self.plan.steps = at.steps;
        self.plan.time = at.time_left;
        self.pace = Pace::start(at.confirmed);
        self.unreported = at.losses.clone();
        self.losses = at.losses;
        self.loss_scale = at.loss_scale;
        Ok(self)
    }

    /// Puts the state into the checkpoints for their next save, or fails if the weights have diverged. Reading the
    /// state does not change the run.
    fn store_state(&self) -> Result<()> {
        self.checkpoints.put(&self.plan.stage, || {
            let (mut arrays, status) = self.optimizer.state(&self.parameters)?;
            arrays.extend(prefixed(self.download()?, "weights."));
            arrays.extend(prefixed(self.objective.state()?, "objective."));
            let position = Position {
                recorded: self.recorded,
                confirmed: self.confirmed,
                checked: self.checked,
                steps: self.plan.steps,
                time_left: self.plan.time.map(|time| time.saturating_sub(self.pace.elapsed())),
                losses: self.losses.clone(),
                loss_scale: self.loss_scale,
                status,
            };
            Ok(CheckpointEntry::new(position, arrays))
        })
    }
}
