//! Groups that ids and files show: names that differ in a counter, folders, and runs of images that look alike.

use super::grouping::Grouping;
use super::likeness::Evidence;
use super::series::Study;
use crate::Key;
use crate::data::copies::Sets;
use crate::data::dataset::Images;
use crate::ordering::OrderBy;

/// Images are compared as grids of this many cells on each side.
const SIDE: usize = 6;
const MOST_COMPARED: usize = 20_000;
/// Two images look alike if their squared distance is below this share of the median squared distance within a class.
const ALIKE: f32 = 0.7;

pub fn candidates(study: &Study) -> Vec<Grouping> {
    let mut all = Vec::new();
    if let Some(ids) = study.data.origin.ids.as_ref().filter(|ids| ids.len() == study.data.examples.len()) {
        let by = |source: &str, key: fn(&str) -> Option<&str>| Grouping {
            evidence: Evidence::MODEST,
            ..Grouping::by_key(source.into(), study.examples.iter().map(|&example| key(&ids[example])))
        };
        all.push(by("equal ids", |id| Some(id).filter(|id| !id.is_empty())));
        all.push(by("folders", |id| Some(id.rsplit_once('/')?.0)));
        all.push(by("names that differ in a counter", before_counter));
    }
    all.extend(study.data.examples.get::<Images>().and_then(|images| runs(study, images)));
    all
}

/// A file's name up to its last number, such as `clip03_frame` of `calm/clip03_frame001.jp2`.
fn before_counter(id: &str) -> Option<&str> {
    let name = id.rsplit('/').next()?;
    let stem =
        name.rsplit_once('.').filter(|(_, ending)| ending.starts_with(char::is_alphabetic)).map_or(name, |it| it.0);
    let counter_end = stem.rfind(|c: char| c.is_ascii_digit())?;
    let before = stem[..counter_end].trim_end_matches(|c: char| c.is_ascii_digit());
    // Without a word or a number before it, a counter only numbers the files.
    before.contains(char::is_alphanumeric).then_some(before)
}

/// Runs of consecutive images that look far more alike than other images of their class do, as a video's frames do.
fn runs(study: &Study, images: &Images) -> Option<Grouping> {
    let labeled = Some(study.labeled()).filter(|labeled| labeled.len() <= MOST_COMPARED)?;
    let grids = Vec::from_iter(labeled.iter().map(|&example| grid(images, example)));
    let distance = |a: usize, b: usize| grids[a].iter().zip(&grids[b]).map(|(x, y)| (x - y).powi(2)).sum::<f32>();
    let class = |label: usize| study.data.labels.class(labeled[label]);
    let mut shuffled = Vec::from_iter(0..labeled.len());
    shuffled.order_by_key(|&label| (class(label), Key(0).at(label).0));
    let mut usual = Vec::from_iter(shuffled.windows(2).map(|pair| distance(pair[0], pair[1])));
    usual.sort_by(f32::total_cmp);
    let limit = ALIKE * usual.get(usual.len() / 2)?;

    let mut sets = Sets::singles(study.examples.len());
    let linked = (1..labeled.len()).filter(|&label| distance(label - 1, label) < limit);
    let links = linked.map(|label| sets.join([label - 1, label])).count();
    let by_chance = usual.partition_point(|&distance| distance < limit);
    let source = "runs of images that look alike".into();
    let grouping = Grouping { source, firsts: sets.firsts(), key: None, evidence: Evidence::MODEST };
    (2 * links > labeled.len() && links > 2 * by_chance).then_some(grouping)
}

/// The sums of each channel over a coarse grid, less their mean, at unit length.
fn grid(images: &Images, example: usize) -> Vec<f32> {
    let size = images.size;
    let mut sums = vec![0.0; SIDE * SIDE * size.channels];
    let mut counts = [0.0f32; SIDE * SIDE];
    for (pixel, channels) in images.image(example).chunks(size.channels).enumerate() {
        let cell = pixel / size.width * SIDE / size.height * SIDE + pixel % size.width * SIDE / size.width;
        counts[cell] += 1.0;
        sums[cell * size.channels..].iter_mut().zip(channels).for_each(|(sum, &value)| *sum += f32::from(value));
    }
    let means = Vec::from_iter(sums.iter().enumerate().map(|(i, sum)| sum / counts[i / size.channels].max(1.0)));
    let centre = means.iter().sum::<f32>() / means.len() as f32;
    let length = means.iter().map(|mean| (mean - centre).powi(2)).sum::<f32>().sqrt().max(1e-6);
    means.into_iter().map(|mean| (mean - centre) / length).collect()
}
