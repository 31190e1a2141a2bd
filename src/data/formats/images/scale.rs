//! How the values of a data set's images become bytes. One scale serves all images, so that their brightness can be
//! compared, and the model stores it.

use super::levels::{Depth, Extent, Levels, Range, common_range, span};
use super::remarks::Remark;
use crate::data::dataset::Schema;

/// Images that use more than this share of their type's full range keep that range.
const ENOUGH_OF_FULL_RANGE: f64 = 0.25;
/// An image counts as clipped once it passes the range by this share of it. New images often pass it by a little.
const CLIPPED: f64 = 0.25;
/// An image that spans less than this share of the range, which is four shades, counts as one grey.
const FLAT: f64 = 4.0 / 255.0;

#[derive(Clone, Default)]
pub struct PixelScale {
    /// See [`Schema::pixel_range`].
    range: Option<Range>,
    /// See [`Schema::channel_ranges`].
    channel_ranges: Vec<Option<Range>>,
    /// See [`Schema::doubts_alpha`].
    pub doubts_alpha: bool,
}

impl PixelScale {
    pub fn of(schema: &Schema) -> Self {
        Self {
            range: schema.pixel_range,
            channel_ranges: schema.channel_ranges.clone(),
            doubts_alpha: schema.doubts_alpha,
        }
    }

    /// The scale that suits images with these levels.
    pub fn fit(images: &[Levels]) -> Self {
        let range_of = |are_separate: bool, channel: usize| {
            let deep = images.iter().filter(|it| it.are_separate == are_separate && it.depth != Depth::Eight);
            fit_range(&Vec::from_iter(deep.filter_map(|it| Some((it.depth, (*it.extents.get(channel)?)?)))))
        };
        let channels = images.iter().filter(|it| it.are_separate).map(|it| it.extents.len()).max().unwrap_or(0);
        let channel_ranges = (0..channels).map(|channel| range_of(true, channel)).collect();
        Self { range: range_of(false, 0), channel_ranges, doubts_alpha: true }
    }

    pub fn store_in(self, schema: &mut Schema) {
        (schema.pixel_range, schema.channel_ranges) = (self.range, self.channel_ranges);
        schema.doubts_alpha = self.doubts_alpha;
    }

    /// A note for each way in which this differs from reading first pages with their full range.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let show = |[low, high]: Range| format!("{} to {}", low as f32, high as f32);
        let range = self.range.map(|range| {
            format!("images of more than 8 bits are scaled from the values that they use, {}", show(range))
        });
        let channels =
            Vec::from_iter(self.channel_ranges.iter().zip(["red", "green", "blue"]).map(|(range, colour)| {
                range.map_or(colour.into(), |range| format!("{colour} (scaled from {})", show(range)))
            }));
        let channels = channels
            .split_last()
            .map(|(last, others)| format!("the channels of TIFF files are read as {} and {last}", others.join(", ")));
        range.into_iter().chain(channels)
    }

    pub(super) fn has_range(&self) -> bool {
        self.range.is_some()
    }

    /// How many separate channels of a file are read.
    pub(super) fn channels(&self) -> usize {
        self.channel_ranges.len().max(1)
    }

    /// The stored range for each of an image's extents, without any channels that are not read.
    fn stored(&self, levels: &Levels) -> impl Iterator<Item = (Option<Range>, Option<Extent>)> {
        let stored = if levels.are_separate { &self.channel_ranges[..] } else { std::slice::from_ref(&self.range) };
        stored.iter().copied().zip(levels.extents.iter().copied())
    }

    /// Whether the image's values lie far outside the conventional range, while the model stores no range of its
    /// own. The values are then in some unit that the model knows nothing of.
    pub(super) fn is_foreign(&self, levels: &Levels) -> bool {
        self.stored(levels).any(|(stored, extent)| {
            stored.is_none() && levels.depth.full_range().zip(extent).is_some_and(|(full, own)| excess(own, full) > 1.0)
        })
    }

    /// The range for each of an image's extents, or `None` if an extent has neither a stored nor a conventional range.
    /// A remark is added if the ranges suit the image badly.
    pub(super) fn ranges(&self, levels: &Levels, remarks: &mut Vec<Remark>) -> Option<Vec<Range>> {
        let full = levels.depth.full_range();
        if levels.depth == Depth::Eight {
            remarks.extend(self.stored(levels).any(|(stored, _)| stored.is_some()).then_some(Remark::NotScaled));
            return self.stored(levels).map(|_| full).collect();
        }
        let ranges: Vec<Range> = self.stored(levels).map(|(stored, _)| stored.or(full)).collect::<Option<_>>()?;
        let pairs = || levels.extents.iter().zip(&ranges).filter_map(|(&extent, &range)| Some((extent?, range)));
        let widest = pairs().map(|(extent, range)| span(extent.bulk()) / span(range)).fold(0.0, f64::max);
        if pairs().any(|(extent, range)| excess(extent, range) > CLIPPED) {
            remarks.push(Remark::Clipped);
        } else if widest > 0.0 && widest < FLAT {
            remarks.push(Remark::Flat);
        }
        Some(ranges)
    }
}

/// How far an image passes a range, as a share of that range.
fn excess(extent: Extent, range: Range) -> f64 {
    let [low, high] = extent.bulk();
    (range[0] - low).max(high - range[1]) / span(range)
}

/// The range of these images, or `None` if the full range of each image's type serves well.
fn fit_range(images: &[(Depth, Extent)]) -> Option<Range> {
    let range_of = |depth: Option<Depth>| {
        common_range(&Vec::from_iter(images.iter().filter(|it| depth.is_none_or(|own| own == it.0)).map(|it| it.1)))
    };
    let keeps_full_range = |depth: Depth| {
        range_of(Some(depth)).is_none_or(|used| {
            depth.full_range().is_some_and(|full| {
                let is_inside = full[0] <= used[0] && used[1] <= full[1];
                is_inside && (span(used) == 0.0 || span(used) > ENOUGH_OF_FULL_RANGE * span(full))
            })
        })
    };
    if [Depth::Sixteen, Depth::Float, Depth::Other].into_iter().all(keeps_full_range) {
        return None;
    }
    // Images that all have one value still need a range with two ends.
    range_of(None).map(|[low, high]| [low, if high > low { high } else { low + low.abs().max(1.0) }])
}
