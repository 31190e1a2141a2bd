//! An example as the report shows it: a thumbnail, its first words or its first cells.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, RgbImage};
use serde_json::{Value, json};

use crate::data::{Content, Examples, ImageSize, Input, excerpt};

const EXCERPT_CHARS: usize = 300;
const COLUMNS_SHOWN: usize = 8;
const THUMBNAIL: u32 = 96;

/// By the examples' fingerprints.
pub(super) type Glimpses = HashMap<u64, Value>;

pub(super) fn glimpse(input: &Input, examples: &Examples, i: usize) -> Value {
    match examples.field().content(input, i) {
        content @ (Content::Picture(..) | Content::Signal(_)) => json!({ "picture": picture_of(content) }),
        Content::Text(text) => json!({ "text": excerpt(&text, EXCERPT_CHARS) }),
        Content::Cells(columns, values) => {
            let mut cells = Vec::new();
            for (column, &value) in columns.iter().zip(values).take(COLUMNS_SHOWN) {
                cells.push(format!("{}: {}", column.name, column.cell(value).unwrap_or("missing".into())));
            }
            cells.extend((columns.len() > COLUMNS_SHOWN).then(|| "...".into()));
            json!({ "text": cells.join(", ") })
        }
    }
}

/// Shortens an absolute path to its last folder and file name. Reports get passed on, and a full path would reveal
/// details of the author's machine.
pub(super) fn short_id(id: &str) -> String {
    let path = Path::new(id);
    if !path.is_absolute() {
        return id.into();
    }
    let folder = path.parent().and_then(Path::file_name);
    PathBuf::from_iter(folder.into_iter().chain(path.file_name())).display().to_string()
}

/// An image's thumbnail or a recording's chart, as a data URL.
pub(super) fn picture_of(content: Content) -> Option<String> {
    match content {
        Content::Picture(size, pixels) => thumbnail(size, &pixels),
        Content::Signal(signal) => Some(data_url("image/svg+xml", signal.svg(THUMBNAIL).ok()?.as_bytes())),
        Content::Cells(..) | Content::Text(_) => None,
    }
}

fn data_url(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))
}

/// The image as the model sees it, as a data URL. With two or four channels, only the first is shown.
pub(super) fn thumbnail(size: ImageSize, pixels: &[u8]) -> Option<String> {
    let [width, height] = [size.width, size.height].map(|side| side as u32);
    let image: DynamicImage = match size.channels {
        3 => RgbImage::from_raw(width, height, pixels.into())?.into(),
        channels => GrayImage::from_raw(width, height, pixels.iter().step_by(channels).copied().collect())?.into(),
    };
    let mut png = Vec::new();
    let image = if width.max(height) > THUMBNAIL { image.thumbnail(THUMBNAIL, THUMBNAIL) } else { image };
    PngEncoder::new(&mut png)
        .write_image(image.as_bytes(), image.width(), image.height(), image.color().into())
        .ok()?;
    Some(data_url("image/png", &png))
}
