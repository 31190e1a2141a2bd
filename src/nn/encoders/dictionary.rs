//! A single layer of filters that were fitted to small windows without labels (Coates and Ng), pooled over a coarse
//! grid.

use serde::{Deserialize, Serialize};

use super::{Encoder, Footprint, Inputs, Parts};
use crate::autograd::{Activation, Sliding, Tensor, Transpose};
use crate::data::ImageSize;
use crate::nn::{Builder, Linear, Weights};
use crate::{Error, Result};

/// The name of the layer of filters.
pub(crate) const FILTERS: &str = "encoder.filters";
/// Added to a window's variance before dividing by it, so that noise in a flat window is not amplified. The whole image
/// has a variance of about 1.
const VARIANCE_FLOOR: f32 = 0.05;
/// Keeps the logarithm in `square_root` finite where no filter responded, and the pooling weights above zero.
const TINY: f32 = 1e-12;

/// The sizes of a dictionary encoder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DictionarySpec {
    /// Images are first reduced by this factor.
    pub reduction: usize,
    /// A window's side.
    pub window: usize,
    /// The step between windows.
    pub stride: usize,
    /// The number of filters.
    pub filters: usize,
    /// Responses are pooled in this many overlapping cells per side.
    pub cells: usize,
}

impl DictionarySpec {
    /// The standardised windows that the filters are applied to: `[images, rows, columns, values]`.
    pub(crate) fn windows(&self, images: &Tensor) -> Result<Tensor> {
        let reduced = match self.reduction {
            1 => images.clone(),
            factor => images.mean_pool(factor, Sliding { stride: factor, padding: [0; 2] })?,
        };
        reduced.standardised_windows(self.window, self.stride, VARIANCE_FLOOR)
    }

    /// The number of pooled responses, ordered by row, column and filter.
    pub(crate) fn pooled(&self) -> usize {
        self.cells.saturating_mul(self.cells).saturating_mul(self.filters)
    }
}

pub(super) struct Dictionary {
    spec: DictionarySpec,
    filters: Linear,
    footprint: Footprint,
}

impl Dictionary {
    pub fn new(builder: &mut Builder, image: ImageSize, spec: DictionarySpec) -> Result<Self> {
        let ImageSize { height, width, channels } = image;
        let sizes = [spec.reduction, spec.window, spec.stride, spec.filters, spec.cells];
        if !sizes.iter().all(|size| (1..=4096).contains(size)) {
            return Err(Error::input(format!("{spec:?} has a size outside 1 to 4,096")));
        }
        let values = (spec.window * spec.window * channels).next_multiple_of(4);
        let places: usize = [height, width].map(|side| side.div_ceil(spec.reduction * spec.stride)).iter().product();
        let footprint = Footprint {
            widest: (places * spec.filters.max(values)).max(height * width * channels),
            ..Footprint::default()
        };
        Ok(Self { spec, filters: Linear::new(builder, FILTERS, values, spec.filters)?, footprint })
    }

    /// Pools the middle axis of `[batch, places, rest]` with tent-shaped weights, so a small shift changes little.
    fn pool(&self, responses: &Tensor) -> Result<Tensor> {
        let places = responses.shape()[1];
        let cells = self.spec.cells;
        let tent = |cell: usize| {
            let offset = |place: usize| (place as f32 + 0.5) * cells as f32 / places as f32 - (cell as f32 + 0.5);
            let weights: Vec<_> = (0..places).map(|place| (1.0 - offset(place).abs()).max(TINY)).collect();
            let total: f32 = weights.iter().sum();
            weights.into_iter().map(move |weight| weight / total)
        };
        let tents = Tensor::new(responses.gpu(), &(0..cells).flat_map(tent).collect::<Vec<_>>(), &[cells, places])?;
        tents.matmul(responses, Transpose::Neither)
    }
}

pub(super) fn square_root(x: &Tensor) -> Result<Tensor> {
    x.affine(1.0, TINY)?.log()?.scale(0.5)?.exp()
}

impl Encoder for Dictionary {
    fn shape(&self) -> [usize; 3] {
        [1, 1, self.spec.pooled()]
    }

    fn footprint(&self) -> Footprint {
        self.footprint
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let DictionarySpec { filters, cells, .. } = self.spec;
        let windows = self.spec.windows(inputs.values()?)?;
        let [images, rows, columns, values] = windows.dims("dictionary")?;
        let windows = windows.reshape(&[images * rows * columns, values])?;
        let responses = self.filters.forward(weights, &windows, Activation::Relu)?;
        let bands = self.pool(&responses.reshape(&[images, rows, columns * filters])?)?;
        let pooled = self.pool(&bands.reshape(&[images * cells, columns, filters])?)?;
        Ok(Parts { features: square_root(&pooled.reshape(&[1, images, 1, 1, self.spec.pooled()])?)?, real: None })
    }
}
