//! Which values an image uses, and the range that suits many such images.

/// The values that become black and white, or the least and the greatest of some values.
pub type Range = [f64; 2];

/// One image in this many may be an outlier at either end of the range.
const IMAGES_PER_OUTLIER: usize = 20;
/// A value is an outlier if it lies this many times the usual range beyond it.
const FAR_OUT: f64 = 3.0;

pub fn span([low, high]: Range) -> f64 {
    high - low
}

/// The type of an image's values.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Eight,
    Sixteen,
    Float,
    /// Whole numbers with a sign or with more than 16 bits, which no instrument fills.
    Other,
}

impl Depth {
    /// The values that are black and white by convention.
    pub fn full_range(self) -> Option<Range> {
        match self {
            Self::Eight => Some([0.0, 255.0]),
            Self::Sixteen => Some([0.0, 65535.0]),
            Self::Float => Some([0.0, 1.0]),
            Self::Other => None,
        }
    }
}

/// The values that one image uses.
pub struct Levels {
    pub depth: Depth,
    /// Whether its channels are separate measurements, which each need a range of their own. Red, green and blue share
    /// a range, since the colours would otherwise change.
    pub are_separate: bool,
    /// An extent for each separate channel, or else one for the whole image; `None` where all values are missing.
    pub extents: Vec<Option<Extent>>,
}

#[derive(Clone, Copy)]
pub struct Extent {
    all: Range,
    /// The range without lone pixels, such as a sensor's hot and dead ones. It is reversed if all pixels are lone.
    paired: Range,
}

impl Extent {
    /// The extent of values given in the order of their pixels, with NaN for a missing one.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut extent = None::<Self>;
        let mut previous = f64::NAN;
        let nothing = [f64::INFINITY, f64::NEG_INFINITY];
        for value in values.filter(|value| value.is_finite()) {
            let paired = if previous.is_nan() { nothing } else { [value.max(previous), value.min(previous)] };
            let own = Self { all: [value; 2], paired };
            (extent, previous) = (Some(extent.map_or(own, |extent| extent.join(own))), value);
        }
        extent
    }

    pub fn join(self, other: Self) -> Self {
        let join = |a: Range, b: Range| [a[0].min(b[0]), a[1].max(b[1])];
        Self { all: join(self.all, other.all), paired: join(self.paired, other.paired) }
    }

    /// The range without lone pixels, or the range of all pixels if that leaves no spread.
    pub fn bulk(self) -> Range {
        if span(self.paired) > 0.0 { self.paired } else { self.all }
    }
}

/// The range from the least to the greatest value of these images, ignoring outliers. One hot pixel or one
/// overexposed image would otherwise compress all the rest into a single grey.
pub fn common_range(extents: &[Extent]) -> Option<Range> {
    let usual_end = |end: usize, rank: usize| {
        let mut ends = Vec::from_iter(extents.iter().map(|extent| extent.bulk()[end]));
        *ends.select_nth_unstable_by(rank, f64::total_cmp).1
    };
    let last = extents.len().checked_sub(1)?;
    let outliers = extents.len() / IMAGES_PER_OUTLIER;
    let usual = [usual_end(0, outliers), usual_end(1, last - outliers)];
    let reach = if span(usual) > 0.0 { FAR_OUT * span(usual) } else { f64::INFINITY };
    let ends = extents.iter().flat_map(|extent| [extent.all, extent.bulk()]).flatten();
    let near = ends.filter(|end| (usual[0] - reach..=usual[1] + reach).contains(end));
    Some(near.fold(usual, |[low, high], end| [low.min(end), high.max(end)]))
}
