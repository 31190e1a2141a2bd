//! The flags that say how to train.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::data::{KeepLabels, SplitKind};
use crate::gpu::Precision;
use crate::model::TargetRange;
use crate::nn::{Augment, Pooling};
use crate::objectives::Head;
use crate::recipes::{ClassShares, EncoderKind, Method, Options, Scale};
use crate::run::{Job, PretrainedChoice, Roles, TrainSettings};

flags! {
    Options {
        /// How to train
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        method: Method,
        /// Decides every random draw, also of --keep-labels
        #[arg(long, default_value_t = 0, value_name = "N")]
        seed: u64,
        /// Updates in each stage of training [default: for images, texts and recordings 1500 or more, and with --pretrained 300 or more, by the number of examples and the device; 40 to 60 for gp, 200 for the networks of tables and of numbers]
        #[arg(long, value_name = "N")]
        steps: Option<usize>,
        /// How long a network trains, like 20m or 2h, in place of --steps; auto spends it on cpc, for classes of images, texts or recordings
        #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, conflicts_with = "steps")]
        time: Option<Duration>,
        /// What reads images or texts [default: quick for classes of images; small for bsvm and all else]; auto trains a network only if one is named, or on 2000 labeled images
        #[arg(long, value_enum, help_heading = "Tuning", hide_short_help = true, ignore_case = true)]
        encoder: Option<EncoderKind>,
        /// Images, texts or recordings in a step [default: 32; fixmatch, texts: 64]; labeled rows in a step [default: 256; gp: 512]
        #[arg(long, value_name = "N", help_heading = "Tuning", hide_short_help = true)]
        batch: Option<usize>,
        /// The network's learning rate [default: 0.001 for tables; otherwise set by --encoder, 0.015 for quick and about 0.002 for small]
        #[arg(long, value_name = "RATE", help_heading = "Tuning", hide_short_help = true, allow_negative_numbers = true)]
        lr: Option<f32>,
        /// AdamW's decay of weights [default: 0.2 for the quick encoder, 0.0001 for other encoders of images, 0.1 for recordings, 0.001 for texts, 0 for tables]
        #[arg(long, value_name = "RATE", help_heading = "Tuning", hide_short_help = true, allow_negative_numbers = true)]
        weight_decay: Option<f32>,
        /// cpc, ccpc: the labels' extra weight [default: more with more labels]; ssdkl: the unlabeled variance's weight
        /// [default: the best of 0.1, 1 and 10; auto: 1]; mean-teacher, fixmatch: the unlabeled term's [default: 30, 1];
        /// bsvm: the hinge's [default: 10]
        #[arg(long, value_name = "WEIGHT", help_heading = "Tuning", hide_short_help = true, allow_negative_numbers = true)]
        alpha: Option<f32>,
        /// Folds of the labels, for the held-out score and the calibration [default: 5]; a table's network with 1 holds
        /// out a tenth; other networks hold out one fold, or none with 1
        #[arg(long, value_name = "N", help_heading = "Tuning", hide_short_help = true)]
        folds: Option<usize>,
        /// What the operands of products are rounded to: f16 while a network of images or texts trains, int8 in a pretrained
        /// transformer [default: f32; int8 for texts with --pretrained auto]
        #[arg(long, value_enum, help_heading = "Tuning", hide_short_help = true, ignore_case = true)]
        precision: Option<Precision>,
        /// Patches per side; 1 is the whole image [default: 3 for the contrastive methods, otherwise 1]
        #[arg(long, value_name = "N", help_heading = "Images", hide_short_help = true)]
        grid: Option<usize>,
        /// How the classifier combines the patches [default: grid; mean for the paper encoder, and for the quick one unless the pictures are tiny or face one way]
        #[arg(long, value_enum, help_heading = "Images", hide_short_help = true, ignore_case = true)]
        pool: Option<Pooling>,
        /// How training images and recordings are varied [default: jitter; weak with --pretrained, or where colour tells the class; none for bsvm and for numbers]
        #[arg(long, value_enum, help_heading = "Images", hide_short_help = true, ignore_case = true)]
        augment: Option<Augment>,
        /// Never mirror an image [default: held-out labels decide]
        #[arg(long, help_heading = "Images", hide_short_help = true)]
        no_flip: bool,
        /// Train a pretrained ResNet too, at a hundredth of --lr
        #[arg(long, help_heading = "Images", hide_short_help = true)]
        fine_tune: bool,
        /// What a network's classifier learns by [default: smoothed for images and recordings, but softmax for fixmatch and all else; bsvm: margin]
        #[arg(long, value_enum, help_heading = "Tuning", hide_short_help = true, ignore_case = true)]
        head: Option<Head>,
        /// Run cpc, ccpc, nn, nn-gp, dkl or ssdkl by its paper's recipe, without our departures
        #[arg(long, help_heading = "Tuning", hide_short_help = true)]
        as_published: bool,
        /// The scale on which a number is learned [default: auto]
        #[arg(long, value_enum, hide_short_help = true, ignore_case = true)]
        scale: Option<Scale>,
        /// Learn from every number, even one that looks like a slipped decimal point
        #[arg(long, hide_short_help = true)]
        trust_labels: bool,
        /// How labels are held out for the score that leads [default: as far from the others as the unlabeled examples are]
        #[arg(long, value_enum, hide_short_help = true, ignore_case = true)]
        split: Option<SplitKind>,
        /// The values that the target can take; either may be blank, and none says that it has no bound [default: 0,100 for a percentage, 0,1 for a share]
        #[arg(long, value_name = "MIN,MAX", hide_short_help = true, allow_hyphen_values = true)]
        range: Option<TargetRange>,
        /// The classes' true shares, or `labels` for those of the labels [default: estimated from the unlabeled examples]
        #[arg(long, value_name = "A=0.95,B=0.05", hide_short_help = true)]
        class_shares: Option<ClassShares>,
        /// Read a date as a number alone, without its hour, weekday and season
        #[arg(long, help_heading = "Tuning", hide_short_help = true)]
        no_calendar: bool,
        /// Always take an image and its mirror image for the same
        #[arg(long, help_heading = "Images", hide_short_help = true, conflicts_with = "no_flip")]
        flip: bool,
        /// How many of a step's images or texts are labeled [default: half; fixmatch, texts: a quarter; cpc, ccpc on images: more with more labels]
        #[arg(long, value_name = "N", help_heading = "Tuning", hide_short_help = true)]
        labeled_batch: Option<usize>,
        /// With --as-published, start dkl or ssdkl at the trained nn-gp, and not at random weights
        #[arg(long, help_heading = "Tuning", hide_short_help = true)]
        start_from_nn: bool,
    }
}

/// `--precision`, for a command that encodes and trains no network.
#[derive(clap::Args)]
pub(in crate::cli) struct EncoderPrecision {
    /// What the transformer of --pretrained computes in [default: f32; int8 for texts with --pretrained auto]
    #[arg(long, value_parser = frozen_precision(),  hide_short_help = true, ignore_case = true)]
    pub precision: Option<Precision>,
}

fn frozen_precision() -> impl TypedValueParser<Value = Precision> {
    PossibleValuesParser::new(["f32", "int8"]).try_map(|name| Precision::from_str(&name, true))
}

flags! {
    PretrainedChoice {
        /// For images, texts or sounds: an encoder to build on. auto, or a name like facebook/dinov2-small, is downloaded; a folder is not
        #[arg(id = "pretrained", long = "pretrained", value_name = "auto|NAME|PATH")]
        name: Option<PathBuf>,
    }
}

flags! {
    Job {
        /// A table (.csv, .tsv, .jsonl, each also .gz; .xlsx; .parquet; .npy; - for standard input), a folder of images, sounds,
        /// .txt files or .csv recordings with a folder for each class, or an IDX file of images
        data: PathBuf,
        /// Start from this run's model, with its columns and roles; where its weights are taken over, only new labels are held out
        #[arg(long = "from", value_name = "RUN")]
        earlier: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        pretrained: PretrainedChoice,
        #[command(flatten)]
        roles: Roles,
        /// Hide all other labels, to see what a few can do
        #[arg(long, value_name = "N|P%", help_heading = "Data")]
        keep_labels: Option<KeepLabels>,
    }
}

flags! {
    TrainSettings {
        /// Save a checkpoint after this many steps, and after each stage [default: about twice a minute]
        #[arg(long, value_name = "STEPS", hide_short_help = true)]
        checkpoint_every: Option<NonZero<usize>>,
        #[command(flatten)]
        job: Job,
    }
}
