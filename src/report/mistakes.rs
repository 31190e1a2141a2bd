//! The report's worst errors, each with a glimpse of its example.

use std::collections::HashMap;
use std::io::Cursor;

use base64::Engine;
use image::{DynamicImage, GrayImage, ImageFormat, RgbImage};
use serde_json::{Value, json};

use super::fit::{LEVEL, UNKNOWN, percent};
use crate::data::{ColumnKind, Examples, Images, Input};
use crate::metrics::{Estimate, rounded};
use crate::model::Model;
use crate::run::{Outcome, Verdict};

const SHOWN: usize = 12;
const EXCERPT_CHARS: usize = 300;
const COLUMNS_SHOWN: usize = 8;
const THUMBNAIL: u32 = 128;

/// The thumbnail or the first words of some examples, by their fingerprints.
pub(super) type Glimpses = HashMap<u64, Value>;

/// The verdicts that the report shows.
fn worst(verdicts: &[Verdict]) -> Vec<&Verdict> {
    let mut wrong = Vec::from_iter(verdicts.iter().filter(|verdict| verdict.badness() > 0.0));
    wrong.sort_by(|a, b| b.badness().total_cmp(&a.badness()));
    wrong.truncate(SHOWN);
    wrong
}

/// Glimpses of those `examples` that are among the worst `verdicts`.
pub(super) fn glimpses(model: &Model, verdicts: &[Verdict], examples: &Examples) -> Glimpses {
    let worst = worst(verdicts);
    let prints = (0..examples.len()).map(|i| (examples.fingerprint(i), i));
    let wanted: HashMap<_, _> = prints.filter(|(print, _)| worst.iter().any(|it| it.fingerprint == *print)).collect();
    wanted.into_iter().map(|(print, i)| (print, glimpse(&model.schema().input, examples, i))).collect()
}

pub(super) fn section(model: &Model, verdicts: &[Verdict], glimpses: &Glimpses) -> Value {
    let row = |verdict: &Verdict| {
        let [label, prediction, doubt] = match verdict.outcome.clone() {
            Outcome::Number { label, prediction: mean, std } => {
                let ends = model.interval(Estimate { mean, std }, LEVEL).unwrap_or_default();
                [label.to_string(), rounded(mean), ends.map(rounded).join(" to ")]
            }
            Outcome::Class { label, prediction, confidence } => {
                [label.unwrap_or(UNKNOWN.into()), prediction, percent(confidence)]
            }
        };
        let glimpse = glimpses.get(&verdict.fingerprint).cloned().unwrap_or(json!({}));
        json!({ "id": verdict.id, "label": label, "prediction": prediction, "doubt": doubt, "glimpse": glimpse })
    };
    worst(verdicts).into_iter().map(row).collect()
}

fn glimpse(input: &Input, examples: &Examples, i: usize) -> Value {
    match (examples, input) {
        (Examples::Images(images), _) => json!({ "png": thumbnail(images, i) }),
        (Examples::Texts(texts), _) => json!({ "text": texts.excerpt(i, EXCERPT_CHARS) }),
        (Examples::Rows(rows), Input::Table(columns)) => {
            let cells = columns.iter().zip(rows.row(i)).take(COLUMNS_SHOWN).map(|(column, &value)| {
                let cell = match &column.kind {
                    _ if value.is_nan() => "missing".into(),
                    ColumnKind::Category(levels) => levels.get(value as usize).cloned().unwrap_or_default(),
                    kind => kind.show(value),
                };
                format!("{}: {cell}", column.name)
            });
            json!({ "text": Vec::from_iter(cells.chain((columns.len() > COLUMNS_SHOWN).then(|| "...".into()))).join(", ") })
        }
        _ => json!({}),
    }
}

/// The image as the model sees it, as a PNG in base 64. Of two or four channels it shows the first.
pub(super) fn thumbnail(images: &Images, i: usize) -> Option<String> {
    let (pixels, [width, height]) = (images.image(i), [images.size.width, images.size.height].map(|side| side as u32));
    let image: DynamicImage = match images.size.channels {
        3 => RgbImage::from_raw(width, height, pixels.into())?.into(),
        channels => GrayImage::from_raw(width, height, pixels.iter().step_by(channels).copied().collect())?.into(),
    };
    let mut png = Cursor::new(Vec::new());
    let image = if width.max(height) > THUMBNAIL { image.thumbnail(THUMBNAIL, THUMBNAIL) } else { image };
    image.write_to(&mut png, ImageFormat::Png).ok()?;
    Some(base64::prelude::BASE64_STANDARD.encode(png.into_inner()))
}
