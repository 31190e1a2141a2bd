//! The methods that a user can name, and the family that each belongs to.

use serde::{Deserialize, Serialize};

/// A way to train.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The best that we have measured for this kind of data.
    #[default]
    Auto,
    /// Classes, from the labeled examples alone.
    Supervised,
    /// Classes of images, texts or recordings, with contrastive predictive coding on all of them.
    Cpc,
    /// The same, with a context that depends on the class.
    Ccpc,
    /// Classes of images, by agreeing with the network's own moving average on the unlabeled ones.
    MeanTeacher,
    /// Classes of images, by learning the network's confident predictions on strongly changed copies.
    Fixmatch,
    /// The sum of fixmatch and the contrastive loss.
    #[serde(rename = "cpc+fixmatch")]
    #[strum(serialize = "cpc+fixmatch")]
    CpcFixmatch,
    /// Numbers or classes, by Gaussian processes with one length per column, or per feature of a frozen encoder.
    Gp,
    /// Numbers, by a network.
    Nn,
    /// Numbers, by a Gaussian process on that network, frozen.
    NnGp,
    /// Numbers, by deep kernel learning: that network and its Gaussian process, trained together.
    Dkl,
    /// Numbers, by deep kernel learning that also lowers its uncertainty about the unlabeled examples.
    Ssdkl,
    /// Classes of images, by support vector machines on the code of a variational autoencoder.
    Bsvm,
    /// A table's numbers or classes, by a random forest: a baseline.
    Forest,
    /// The same, by ridge or logistic regression.
    Linear,
}

/// Methods that are planned alike.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    Auto,
    Gp,
    /// A network under a linear classifier.
    Classifier(ClassifierLoss),
    /// A network that predicts a number.
    Regressor(Regressor),
    Baseline(Baseline),
}

/// What a user would otherwise have fitted to a table.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Baseline {
    Forest,
    Linear,
}

impl Baseline {
    pub fn name(self) -> &'static str {
        match self {
            Self::Forest => "forest",
            Self::Linear => "linear",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ClassifierLoss {
    Supervised,
    Cpc,
    Ccpc,
    MeanTeacher,
    FixMatch,
    CpcFixMatch,
    Bsvm,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Regressor {
    Nn,
    NnGp,
    Dkl,
    Ssdkl,
}

impl Method {
    pub(super) fn family(self) -> Family {
        match self {
            Self::Auto => Family::Auto,
            Self::Gp => Family::Gp,
            Self::Supervised => Family::Classifier(ClassifierLoss::Supervised),
            Self::Cpc => Family::Classifier(ClassifierLoss::Cpc),
            Self::Ccpc => Family::Classifier(ClassifierLoss::Ccpc),
            Self::MeanTeacher => Family::Classifier(ClassifierLoss::MeanTeacher),
            Self::Fixmatch => Family::Classifier(ClassifierLoss::FixMatch),
            Self::CpcFixmatch => Family::Classifier(ClassifierLoss::CpcFixMatch),
            Self::Bsvm => Family::Classifier(ClassifierLoss::Bsvm),
            Self::Forest => Family::Baseline(Baseline::Forest),
            Self::Linear => Family::Baseline(Baseline::Linear),
            Self::Nn => Family::Regressor(Regressor::Nn),
            Self::NnGp => Family::Regressor(Regressor::NnGp),
            Self::Dkl => Family::Regressor(Regressor::Dkl),
            Self::Ssdkl => Family::Regressor(Regressor::Ssdkl),
        }
    }
}

impl ClassifierLoss {
    pub fn is_contrastive(self) -> bool {
        match self {
            Self::Cpc | Self::Ccpc | Self::CpcFixMatch => true,
            Self::Supervised | Self::MeanTeacher | Self::FixMatch | Self::Bsvm => false,
        }
    }
}
