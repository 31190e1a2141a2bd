//! Reading the `Options` while a plan is made. Each read is noted, so that the plan can warn of every option that was
//! given but has no effect, without keeping a list of them.

use std::cell::RefCell;

use serde_json::json;

use super::Options;
use crate::Key;
use crate::gpu::Precision;
use crate::nn::Augmentation;
use crate::notices::spell_setting;

/// `flag!(flags.lr)` is the option `lr`. Read an option only where its value will have an effect.
macro_rules! flag {
    ($flags:ident . $name:ident) => {
        $flags.read(stringify!($name)).$name
    };
}
pub(super) use flag;

pub(crate) struct Flags<'a> {
    pub options: &'a Options,
    /// Where all random draws come from.
    pub key: Key,
    read: RefCell<Vec<&'static str>>,
}

impl<'a> Flags<'a> {
    pub fn new(options: &'a Options) -> Self {
        let mut read = vec!["method", "seed", "folds", "split"];
        // The precision of a pretrained encoder was settled when it was opened, or when the earlier model was trained.
        let is_int8 = match &options.pretrained {
            Some(pretrained) => pretrained.is_int8(),
            None => options.from.as_ref().is_some_and(|model| model.has_int8_encoder()),
        };
        if options.precision == Some(if is_int8 { Precision::Int8 } else { Precision::F32 }) {
            read.push("precision");
        }
        Self { options, key: Key(options.seed), read: read.into() }
    }

    /// The precision of a network's steps.
    pub fn training_precision(&self) -> Precision {
        if self.options.precision != Some(Precision::F16) {
            return Precision::F32;
        }
        self.read("precision");
        Precision::F16
    }

    /// For [`flag!`].
    pub fn read(&self, name: &'static str) -> &'a Options {
        self.read.borrow_mut().push(name);
        self.options
    }

    /// The steps of a stage, if they are not left to the method.
    pub fn steps(&self) -> Option<usize> {
        self.options.profiled_steps.or(flag!(self.steps))
    }

    /// Leaves images as they are. Its key still draws the sentences that a step sees of each text.
    pub fn no_augmentation(&self) -> Augmentation {
        Augmentation { key: self.key.named("views"), ..Augmentation::NONE }
    }

    /// The options that differ from their defaults, and that nothing has read.
    pub fn unused(&self) -> Vec<String> {
        let given = json!(self.options);
        let defaults = json!(Options::default());
        let names = given.as_object().into_iter().flat_map(|all| all.keys());
        let kept = self.options.checkpoints.kept().options;
        let was_given = names.filter(|&name| given[name] != defaults[name] && !kept.contains_key(name));
        let unused = was_given.filter(|name| !self.read.borrow().contains(&name.as_str()));
        unused.map(|name| spell_setting(name, None)).collect()
    }
}
