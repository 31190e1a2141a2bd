//! The loop that trains one stage: it records steps, checks them for faults, and saves its state.

use std::time::Duration;

use super::loss_scale::LossScale;
use super::state::{Position, State};
use super::{Checkpoints, Entry, Pace, Ranks, Schedule};
use crate::autograd::{Fault, Tape};
use crate::data::{Examples, Sampler};
use crate::gpu::{Phase, Precision};
use crate::nn::{AdamW, Arrays, Augmentation, Network, Parameters, Rates, prefixed, unprefixed};
use crate::objectives::{Objective, Step};
use crate::{Error, Key, Result};

/// The host looks at the device's losses and flags once in this many steps.
const CHECK_EVERY: usize = 10;
/// A loss this many times the size of the first one has diverged, even while it is finite.
const BLOW_UP: f32 = 1e3;
/// So has a weight this large: layer norm or a GP can keep the loss bounded whatever the weights do.
const LARGEST_WEIGHT: f32 = 1e4;

/// How one stage of training runs.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What progress reports call it.
    pub stage: String,
    /// How many updates to make.
    pub steps: usize,
    /// Makes `steps` a first guess, which is corrected as the stage runs so that it takes this long.
    pub time: Option<Duration>,
    /// The optimiser's settings at the peak of the schedule.
    pub rates: Rates,
    /// How the learning rates change.
    pub schedule: Schedule,
    /// Of the products and convolutions in a step. A Gaussian process needs f32.
    pub precision: Precision,
    /// The views of images; each step draws its own from this key.
    pub augmentation: Augmentation,
    /// For the objective's random numbers.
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

/// Hears of each step, and can stop the training by returning an error.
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
    recorded: usize,
    /// The steps whose updates are known to have been made.
    confirmed: usize,
    /// Those that had been made when `advance` last returned.
    looked: usize,
    /// The step and the mean loss of each look.
    losses: Vec<(usize, f32)>,
    /// Those from before a resume, until the observer has heard them.
    unreported: Vec<(usize, f32)>,
    checkpoints: Checkpoints,
    ranks: Ranks,
    pace: Pace,
    loss_scale: LossScale,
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
            looked: 0,
            losses: Vec::new(),
            unreported: Vec::new(),
            checkpoints: Checkpoints::default(),
            ranks: Ranks::default(),
            pace: Pace::start(0),
        })
    }

    /// Shares each step with the other ranks, which must all run the same stage.
    pub fn with_ranks(mut self, ranks: &Ranks) -> Result<Self> {
        ranks.begin(&self.parameters.flats())?;
        (self.plan.steps, self.ranks) = (ranks.leaders(self.plan.steps)?, ranks.clone());
        Ok(self)
    }

    /// How much of the stage was done at the last look, from 0 to 1.
    pub fn share(&self) -> f32 {
        self.looked as f32 / self.plan.steps as f32
    }

    pub(crate) fn sampler(&mut self) -> &mut Sampler {
        &mut self.sampler
    }

    /// Trains to the end of the plan.
    pub fn run(&mut self, observer: &mut Observer) -> Result<()> {
        while self.advance(observer)? {}
        Ok(())
    }

    /// Trains up to the next look at the device, after which the parameters are sound and may be evaluated.
    /// Returns false, and does nothing, once the plan is complete.
    pub fn advance(&mut self, observer: &mut Observer) -> Result<bool> {
        for (step, loss) in std::mem::take(&mut self.unreported) {
            observer(Progress { stage: &self.plan.stage, step, steps: self.plan.steps, loss: Some(loss) })?;
        }
        if self.looked >= self.plan.steps {
            return Ok(false);
        }
        // The first step is looked at alone: it gives the loss that later ones are compared with.
        let every = if self.looked == 0 || self.plan.steps <= CHECK_EVERY { 1 } else { CHECK_EVERY };
        let goal = (self.looked + 1).next_multiple_of(every).min(self.plan.steps);
        while self.confirmed < goal {
            self.step()?;
            let loss = if self.recorded >= goal { self.check()? } else { None };
            let heard =
                observer(Progress { stage: &self.plan.stage, step: self.recorded, steps: self.plan.steps, loss });
            let heard = self.ranks.defer_stop(heard).and(self.ranks.agreed_stop());
            let is_last = self.confirmed >= self.plan.steps;
            let is_due = self.checkpoints.is_due(Some(self.recorded).filter(|_| !is_last));
            if is_last || is_due || matches!(heard, Err(Error::Interrupted)) {
                self.keep_state()?;
            }
            heard?;
            if is_due {
                self.checkpoints.save()?;
            }
        }
        self.looked = self.confirmed;
        Ok(true)
    }

    /// Reads the parameters back, unless they have diverged.
    pub fn download(&self) -> Result<Arrays> {
        let arrays = self.parameters.download()?;
        let sound = arrays.values().flat_map(|array| &array.values).all(|value| value.abs() < LARGEST_WEIGHT);
        if sound { Ok(arrays) } else { Err(Error::Diverged { step: self.recorded }) }
    }

    /// Reads the last step's gradients back: their mean over the ranks, before clipping, and in f16 times the loss scale.
    pub fn gradients(&self) -> Result<Arrays> {
        self.optimizer.gradients(&self.parameters)
    }

    /// Records and submits one step. Once warm, this creates nothing on the device and reads nothing back, so the
    /// host prepares the next batch while the device works. Several ranks must wait for their gradients, though.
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
        let (key, faults) = (plan.key.at(*recorded), &optimizer.faults());
        let key = if ranks.is_leader() { key } else { key.at(ranks.share().rank) };
        let loss = objective.loss(&Step { network, weights, examples, batch, augmentation, key, share, faults })?;

        network.gpu.enter(Phase::Backward);
        let scale = self.loss_scale.factor;
        let gradients = tape.backward(&scale.map_or(Ok(loss.clone()), |scale| loss.scale(scale))?)?;
        optimizer.loss_scale = scale.unwrap_or(1.0);

        network.gpu.enter(Phase::Optimiser);
        let factor = plan.schedule.factor(*recorded, plan.steps);
        let rates = Rates { network: factor * plan.rates.network, kernel: factor * plan.rates.kernel, ..plan.rates };
        optimizer.gather(parameters, weights, &gradients);
        ranks.average(&faults.0, &[vec![loss.buffer()], optimizer.flat_gradients(parameters, rates)].concat())?;
        optimizer.update(parameters, loss.buffer(), rates)?;
        objective.after_step(parameters)?;
        *recorded += 1;
        Ok(())
    }

    /// Reads the losses and flags. The device has skipped every update since a fault, so going back to that step
    /// repeats it exactly.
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
        if loss.zip(self.losses.first()).is_some_and(|(loss, (_, first))| loss > BLOW_UP * (1.0 + first.abs())) {
            return Err(Error::Diverged { step: self.confirmed });
        }
        match tally.fault {
            None => self.loss_scale.count_sound(tally.steps),
            Some(Fault::NotPositiveDefinite) => self.objective.stabilise()?,
            Some(Fault::NotFinite) if self.loss_scale.lower() => {}
            Some(Fault::NotFinite) => return Err(Error::Diverged { step: self.confirmed + 1 }),
        }
        Ok(loss)
    }

    /// Saves to these checkpoints under the stage's name, and goes on from what they hold of it.
    pub(crate) fn with_checkpoints(mut self, checkpoints: &Checkpoints) -> Result<Self> {
        self.checkpoints = checkpoints.clone();
        let Some(State(at, arrays)) = checkpoints.get(&self.plan.stage)? else { return Ok(self) };
        self.parameters.restore(&unprefixed(&arrays, "weights."))?;
        self.optimizer.restore(&self.parameters, &arrays, &at.status)?;
        self.objective.restore(&unprefixed(&arrays, "objective."), &self.parameters)?;
        (self.recorded, self.confirmed, self.looked) = (at.recorded, at.confirmed, at.looked);
        (self.plan.steps, self.plan.time, self.pace) = (at.steps, at.time_left, Pace::start(at.confirmed));
        (self.unreported, self.losses, self.loss_scale) = (at.losses.clone(), at.losses, at.loss_scale);
        Ok(self)
    }

    /// Hands the state to the checkpoints, unless the weights have diverged. The run goes on as if it had not.
    fn keep_state(&self) -> Result<()> {
        self.checkpoints.put(&self.plan.stage, || {
            let (mut arrays, status) = self.optimizer.state(&self.parameters)?;
            arrays.extend(prefixed(self.download()?, "weights."));
            arrays.extend(prefixed(self.objective.state()?, "objective."));
            let position = Position {
                recorded: self.recorded,
                confirmed: self.confirmed,
                looked: self.looked,
                steps: self.plan.steps,
                time_left: self.plan.time.map(|time| time.saturating_sub(self.pace.elapsed())),
                losses: self.losses.clone(),
                loss_scale: self.loss_scale,
                status,
            };
            Ok(Entry::new(position, arrays))
        })
    }
}
