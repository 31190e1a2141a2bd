//! Small data sets of every kind, and options from flags, for the tests of plans and learners.

use clap::Parser;

use super::Options;
use crate::Key;
use crate::data::{Dataset, Examples, ImageSize};
use crate::model::Pretrained;

pub const KINDS: [&str; 4] = ["table", "wide", "images", "texts"];

/// `labels` labeled examples followed by `unlabeled` others. Each is a noisy picture of its level, from 0 to 2, which
/// is its class or its number.
pub fn data(kind: &str, has_classes: bool, labels: usize, unlabeled: usize) -> Dataset {
    let all = 0..labels + unlabeled;
    let noise = |i: usize, part: usize| (Key(3).at(i).at(part).0 % 64) as usize;
    let examples = match kind {
        "table" => Examples::rows(all.clone().map(|i| [i % 3 * 64 + noise(i, 0), noise(i, 1)].map(|it| it as f64))),
        "wide" => Examples::rows(
            all.clone()
                .map(|i| Vec::from_iter((0..100).map(|at| (usize::from(at % 3 == i % 3) * 30 + noise(i, at)) as f64))),
        ),
        "images" => {
            let pixels = all
                .clone()
                .flat_map(|i| (0..16).map(move |at| (usize::from(at / 4 == i % 3) * 150 + noise(i, at)) as u8));
            Examples::images(ImageSize { height: 4, width: 4, channels: 1 }, pixels.collect())
        }
        _ => {
            let sentence =
                |i: usize, n: usize| format!("It is {} w{}.", ["bad", "fair", "good"][i % 3], noise(i, n) % 9);
            Ok(Examples::texts(all.clone().map(|i| [0, 1, 2].map(|n| sentence(i, n)).join(" "))))
        }
    };
    let levels = all.map(|i| (i < labels).then_some(i % 3));
    if has_classes {
        Dataset::classification(examples.unwrap(), levels.map(|level| level.map(|it| it.to_string()))).unwrap()
    } else {
        Dataset::regression(examples.unwrap(), levels.map(|level| level.map(|it| it as f64))).unwrap()
    }
}

/// `--pretrained` takes no value here, and stands for a tiny ResNet. `--vit` and `--bert` stand for tiny transformers.
pub fn options(flags: &str) -> Options {
    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Line {
        #[command(flatten)]
        options: Options,
        #[arg(long)]
        pretrained: bool,
        #[arg(long)]
        vit: bool,
        #[arg(long)]
        bert: bool,
    }
    let Line { options, pretrained, vit, bert } = Line::try_parse_from(flags.split_whitespace()).unwrap();
    let name =
        [(pretrained, "tiny_basic.safetensors"), (vit, "tiny_vit"), (bert, "tiny_bert")].into_iter().find(|it| it.0);
    let open = |(_, name)| {
        Pretrained::open(format!("{}/kernels-tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().into()
    };
    Options { pretrained: name.map(open), ..options }
}
