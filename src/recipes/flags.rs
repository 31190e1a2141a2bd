//! The options that only some methods use. Each notes whether it was read, so that a plan can warn of every flag that
//! was given and has no effect, without a list of its own.

use std::cell::Cell;
use std::time::Duration;

use super::{EncoderKind, Options};
use crate::Key;
use crate::gpu::Precision;
use crate::nn::{Augment, Augmentation, Pooling};

pub(super) struct Flag<T> {
    value: Option<T>,
    is_read: Cell<bool>,
}

impl<T: Copy> Flag<T> {
    fn new(value: Option<T>) -> Self {
        Self { value, is_read: Cell::new(false) }
    }

    /// The user's value. Call this only where the value will have an effect.
    pub fn get(&self) -> Option<T> {
        self.is_read.set(true);
        self.value
    }

    pub fn or(&self, default: T) -> T {
        self.get().unwrap_or(default)
    }

    fn is_unused(&self) -> bool {
        self.value.is_some() && !self.is_read.get()
    }
}

pub(super) struct Flags {
    /// Where all random draws come from.
    pub key: Key,
    pub is_profiled: bool,
    pub steps: Flag<usize>,
    pub time: Flag<Duration>,
    pub encoder: Flag<EncoderKind>,
    pub batch: Flag<usize>,
    pub lr: Flag<f32>,
    pub weight_decay: Flag<f32>,
    pub alpha: Flag<f32>,
    pub precision: Flag<Precision>,
    pub grid: Flag<usize>,
    pub pool: Flag<Pooling>,
    pub augment: Flag<Augment>,
    pub flip: Flag<bool>,
}

impl Flags {
    pub fn new(options: &Options) -> Self {
        let is_profiled = options.profiled_steps.is_some();
        Self {
            key: Key(options.seed),
            is_profiled,
            steps: Flag { value: options.profiled_steps.or(options.steps), is_read: is_profiled.into() },
            time: Flag::new(options.time),
            encoder: Flag::new(options.encoder),
            batch: Flag::new(options.batch),
            lr: Flag::new(options.lr),
            weight_decay: Flag::new(options.weight_decay),
            alpha: Flag::new(options.alpha),
            precision: Flag::new(Some(options.precision).filter(|&precision| precision != Precision::F32)),
            grid: Flag::new(options.grid),
            pool: Flag::new(options.pool),
            augment: Flag::new(options.augment),
            flip: Flag::new(options.no_flip.then_some(false)),
        }
    }

    /// How training images are varied.
    pub fn augmentation(&self, default: Augment) -> Augmentation {
        Augmentation { strength: self.augment.or(default), flip: self.flip.or(true), ..self.no_augmentation() }
    }

    /// Leaves images as they are. Its key still draws the sentences that a step sees of each text.
    pub fn no_augmentation(&self) -> Augmentation {
        Augmentation { key: self.key.named("views"), ..Augmentation::NONE }
    }

    /// The flags that were given, and that nothing has read.
    pub fn unused(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("--steps", self.steps.is_unused()),
            ("--time", self.time.is_unused()),
            ("--encoder", self.encoder.is_unused()),
            ("--batch", self.batch.is_unused()),
            ("--lr", self.lr.is_unused()),
            ("--weight-decay", self.weight_decay.is_unused()),
            ("--alpha", self.alpha.is_unused()),
            ("--precision", self.precision.is_unused()),
            ("--grid", self.grid.is_unused()),
            ("--pool", self.pool.is_unused()),
            ("--augment", self.augment.is_unused()),
            ("--no-flip", self.flip.is_unused()),
        ];
        all.into_iter().filter_map(|(name, is_unused)| is_unused.then_some(name))
    }
}
