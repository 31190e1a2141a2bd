//! Examples and their labels, in memory.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::table::trim;
use super::{ImageSize, KeepLabels, Origin, Pixels, Schema, markup};
use crate::{Error, Key, Result};

/// The label of an example whose class the [`Schema`] lacks.
pub const UNKNOWN_CLASS: u32 = u32::MAX;

/// Everything that training reads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// What the examples and labels mean.
    pub schema: Schema,
    /// The labeled and the unlabeled examples, in file order.
    pub examples: Examples,
    /// One entry per example.
    pub labels: Labels,
    /// Each example's group, where a group column was named.
    pub groups: Option<Vec<u32>>,
    /// The examples' ids, and what reading left out.
    pub origin: Origin,
}

impl Dataset {
    /// The indices of the examples with a label.
    pub fn labeled(&self) -> Vec<usize> {
        self.labels.indices(true)
    }

    /// The indices of the examples without one.
    pub fn unlabeled(&self) -> Vec<usize> {
        self.labels.indices(false)
    }

    /// A copy of the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Dataset {
        Dataset {
            schema: self.schema.clone(),
            examples: self.examples.select(examples),
            labels: self.labels.select(examples),
            groups: self.groups.as_ref().map(|groups| gather(groups, 1, examples)),
            origin: self.origin.select(examples),
        }
    }

    /// Hides all labels but `keep`, drawn by `seed`, with classes in proportion and at least one of each.
    /// The schema stays as it is.
    pub fn keep_labels(&mut self, keep: KeepLabels, seed: u64) -> Result<()> {
        self.labels.keep(keep, seed)
    }

    /// Example `i`'s label, as text.
    pub fn label(&self, i: usize) -> Option<String> {
        match &self.labels {
            Labels::Classes(classes) => self.schema.classes.as_ref()?.get(classes[i]? as usize).cloned(),
            Labels::Values(values) => Some(values[i]?.to_string()),
        }
    }

    /// Two ways to know labeled example `i` again: by its content, and by its id and label. Saved models hold both.
    pub(crate) fn identity(&self, i: usize) -> [u64; 2] {
        let label = match &self.labels {
            Labels::Values(values) => values[i].map(|value| format!("{value:.5e}")),
            Labels::Classes(_) => self.label(i),
        };
        [self.examples.fingerprint(i), Key(0).named(&self.origin.id(i)).at(256).named(&label.unwrap_or_default()).0]
    }

    /// A hash of all that training reads.
    pub(crate) fn fingerprint(&self) -> u64 {
        let (examples, labels) = (&self.examples, &self.labels);
        let example = |key: Key, i: usize| {
            let own = examples.labeled_fingerprint(labels, i).unwrap_or_else(|| !examples.fingerprint(i));
            Key(key.0 ^ own).at(self.groups.as_ref().map_or(0, |groups| groups[i] as usize))
        };
        (0..examples.len()).fold(Key(0).named(&serde_json::json!(self.schema).to_string()), example).0
    }
}

/// Examples of one kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Examples {
    /// Rows of a table.
    Rows(Rows),
    /// Images of one size.
    Images(Images),
    /// Texts of any length.
    Texts(Texts),
}

impl Examples {
    /// The number of examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Images(images) => images.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A copy of the given examples, in the given order.
    pub fn select(&self, examples: &[usize]) -> Examples {
        match self {
            Self::Rows(Rows { columns, values }) => {
                Self::Rows(Rows { columns: *columns, values: gather(values, *columns, examples) })
            }
            Self::Images(Images { size, pixels }) => {
                Self::Images(Images { size: *size, pixels: gather(pixels, size.bytes(), examples).into() })
            }
            Self::Texts(texts) => Self::Texts(examples.iter().map(|&i| texts.text(i)).collect()),
        }
    }

    /// Identifies example `i` together with its label; `None` if it has none. Saved models hold these.
    pub(crate) fn labeled_fingerprint(&self, labels: &Labels, i: usize) -> Option<u64> {
        let label = match labels {
            Labels::Classes(classes) => classes[i]?.into(),
            Labels::Values(values) => (values[i]? + 0.0).to_bits(),
        };
        Some(self.fingerprint(i) ^ label.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// A hash of example `i`'s content: 64-bit FNV-1a of its pixels, its UTF-8, or its values as little-endian bytes.
    /// Saved models hold it, so it never changes.
    pub fn fingerprint(&self, i: usize) -> u64 {
        const START: u64 = 0xcbf2_9ce4_8422_2325;
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        // NaN has many bit patterns and zero has two.
        let bits = |&value: &f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        match self {
            Self::Rows(rows) => rows.row(i).iter().map(bits).flat_map(u64::to_le_bytes).fold(START, mix),
            Self::Images(images) => images.image(i).iter().copied().fold(START, mix),
            Self::Texts(texts) => texts.text(i).bytes().fold(START, mix),
        }
    }
}

/// A table, one number per cell; [`ColumnKind`](super::ColumnKind) says what each means.
#[derive(Clone, Debug)]
pub struct Rows {
    /// Values per row.
    pub columns: usize,
    /// The rows, one after another. NaN is a missing cell or an unseen category; no value is infinite.
    pub values: Vec<f64>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len().checked_div(self.columns).unwrap_or(0)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Row `i`.
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.columns..][..self.columns]
    }
}

/// Images of one size.
#[derive(Clone, Debug)]
pub struct Images {
    /// The shape of each.
    pub size: ImageSize,
    /// All pixels, in NHWC order.
    pub pixels: Pixels,
}

impl Images {
    /// The number of images.
    pub fn len(&self) -> usize {
        self.pixels.len().checked_div(self.size.bytes()).unwrap_or(0)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The pixels of image `i`.
    pub fn image(&self, i: usize) -> &[u8] {
        &self.pixels[i * self.size.bytes()..][..self.size.bytes()]
    }
}

/// Texts, each without the white space around it. Collect strings to make some.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    /// The number of texts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Text `i`, which may be empty.
    pub fn text(&self, i: usize) -> &str {
        &self.joined[i.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[i]]
    }

    /// All texts, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|i| self.text(i))
    }

    /// The start of text `i`, on one line and without markup.
    pub(crate) fn excerpt(&self, i: usize, chars: usize) -> String {
        let start: String = self.text(i).chars().take(4 * chars).collect();
        let plain = markup::strip(&start).split_whitespace().collect::<Vec<_>>().join(" ");
        match plain.char_indices().nth(chars) {
            Some((end, _)) => format!("{}...", &plain[..end]),
            None => plain,
        }
    }

    pub(super) fn push(&mut self, text: &str) {
        self.joined.push_str(trim(text));
        self.ends.push(self.joined.len());
    }

    pub(super) fn bytes(&self) -> usize {
        self.joined.len()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        texts.into_iter().for_each(|text| all.push(text.as_ref()));
        all
    }
}

/// One entry per example; `None` is unlabeled.
#[derive(Clone, Debug, PartialEq)]
pub enum Labels {
    /// Indices into [`Schema::classes`].
    Classes(Vec<Option<u32>>),
    /// Regression targets, all finite.
    Values(Vec<Option<f64>>),
}

impl Labels {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Classes(classes) => classes.len(),
            Self::Values(values) => values.len(),
        }
    }

    pub(super) fn indices(&self, labeled: bool) -> Vec<usize> {
        match self {
            Self::Classes(classes) => (0..classes.len()).filter(|&i| classes[i].is_some() == labeled).collect(),
            Self::Values(values) => (0..values.len()).filter(|&i| values[i].is_some() == labeled).collect(),
        }
    }

    pub(super) fn select(&self, examples: &[usize]) -> Labels {
        match self {
            Self::Classes(classes) => Self::Classes(gather(classes, 1, examples)),
            Self::Values(values) => Self::Values(gather(values, 1, examples)),
        }
    }

    pub(super) fn remove(&mut self, example: usize) {
        match self {
            Self::Classes(classes) => classes[example] = None,
            Self::Values(values) => values[example] = None,
        }
    }

    pub(super) fn keep(&mut self, keep: KeepLabels, seed: u64) -> Result<()> {
        let mut order = self.indices(true);
        let count = match keep {
            KeepLabels::Count(count) => count,
            KeepLabels::Percent(share) => ((order.len() as f64 * share / 100.0).round() as usize).max(1),
        };
        if count > order.len() {
            log::warn!("--keep-labels asks for {count} labels, but there are only {}; all are kept", order.len());
            return Ok(());
        }
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        match self {
            Self::Values(values) => order[count..].iter().for_each(|&i| values[i] = None),
            Self::Classes(classes) => {
                // The sort is stable, so each class stays shuffled.
                order.sort_by_key(|&i| classes[i]);
                let members: Vec<&[usize]> = order.chunk_by(|&a, &b| classes[a] == classes[b]).collect();
                if count < members.len() {
                    return Err(Error::input(format!(
                        "--keep-labels keeps {count} labels, too few for one of each class; keep at least {}",
                        members.len()
                    )));
                }
                // Sainte-Laguë: a class's k-th label ranks at (k + 1/2) / size, and its first before all others.
                let rank = |k: usize, size: usize| if k == 0 { 0.0 } else { (k as f64 + 0.5) / size as f64 };
                let mut ranked: Vec<(f64, usize)> = members
                    .iter()
                    .flat_map(|class| class.iter().enumerate().map(|(k, &i)| (rank(k, class.len()), i)))
                    .collect();
                ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                ranked[count..].iter().for_each(|&(_, i)| classes[i] = None);
            }
        }
        Ok(())
    }
}

fn gather<T: Copy>(items: &[T], width: usize, examples: &[usize]) -> Vec<T> {
    examples.iter().map(|&i| &items[i * width..][..width]).collect::<Vec<_>>().concat()
}
