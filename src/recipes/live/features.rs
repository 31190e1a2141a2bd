//! The features that the live model reads. They depend on no label, so they can be kept from one sitting to the next.

use crate::algorithms::matrix::{Matrix, centred, normalise_mean_length};
use crate::algorithms::neighbours::{nearest, smoothed};
use crate::algorithms::pca::{LARGEST_RANK, principal_components};
use crate::data::{Dataset, Labels};
use crate::gpu::Gpu;

use crate::recipes::Options;
use crate::recipes::features::{ExamplePool, Featurizer, PretrainedFeatures, features_of_names, telling_texts};
use crate::recipes::progress::as_stage;
use crate::train::{Checkpoints, Observer};
use crate::{Key, Result};

const NEIGHBOURS: usize = 10;
/// A neighbourhood must be much smaller than a class, so there is one neighbour for every this many examples at most.
const EXAMPLES_PER_NEIGHBOUR: usize = 40;

/// The part of the features that takes long to compute.
#[derive(Debug, PartialEq)]
pub struct StoredFeatures {
    /// The example that each column is of.
    pub examples: Vec<usize>,
    /// A column for each example, with a mean squared length of 1.
    values: Matrix,
    /// For each column, its nearest columns, in lists of equal length. A table has none.
    neighbours: Vec<Vec<usize>>,
    /// A column for each listed class, which is 0 if its name says nothing. Only a pretrained encoder of texts gives any.
    names: Matrix,
}

impl StoredFeatures {
    pub fn compute(
        gpu: &Gpu,
        (data, options): &(Dataset, Options),
        classes: &[(String, String)],
        mut examples: Vec<usize>,
        observer: &mut Observer,
    ) -> Result<Self> {
        let data = &mut data.clone();
        data.labels = Labels::none(data.examples.len());
        data.schema.classes = None;
        data.schema.descriptions = classes.iter().cloned().collect();
        let key = Key(options.seed);

        let pretrained = options.pretrained.clone().or_else(|| options.warm_start().pretrained());
        let reads_names = pretrained.is_some() && !data.examples.text_columns().is_empty();
        let (featurizer, most): (Box<dyn Featurizer>, _) = match pretrained {
            Some(pretrained) => (Box::new(PretrainedFeatures { pretrained, key }), usize::MAX),
            None => data.examples.learnable().usual_featurizer(data, !options.no_flip, key)?,
        };
        examples.truncate(most);
        let pool = ExamplePool { gpu, data, examples, checkpoints: &Checkpoints::default(), entry_prefix: "" };
        let features = featurizer.featurize(&pool, observer)?;
        let texts = telling_texts(&data.schema, classes.iter().map(|(name, _)| name)).filter(|_| reads_names);
        let names =
            texts.map(|texts| features_of_names(gpu, features.encoder()?, &data.examples, &texts)).transpose()?;
        let mut values = features.values;
        let mut neighbours = Vec::new();
        if !data.examples.need_encoder() && data.examples.text_columns().is_empty() {
            let is_wide = values.nrows() > LARGEST_RANK;
            let centred = if is_wide { principal_components(values, LARGEST_RANK)? } else { centred(values) };
            values = normalise_mean_length(centred);
        } else if let count @ 1.. = NEIGHBOURS.min(values.ncols() / EXAMPLES_PER_NEIGHBOUR) {
            neighbours = nearest(gpu, &values, count, &mut as_stage(observer, "neighbours"))?;
        }
        gpu.trim();
        Ok(Self {
            examples: pool.examples,
            names: names.unwrap_or_else(|| Matrix::zeros(values.nrows(), 0)),
            values,
            neighbours,
        })
    }

    /// Words of 32 bits: the number of examples, of features, of neighbours and of names; then the examples, the
    /// neighbours, the features and the names' features.
    pub fn to_bytes(&self) -> Vec<u8> {
        let sizes =
            [self.examples.len(), self.values.nrows(), self.neighbours.first().map_or(0, Vec::len), self.names.ncols()];
        let indices = sizes.iter().chain(&self.examples).chain(self.neighbours.iter().flatten());
        let indices = Vec::from_iter(indices.map(|&index| index as u32));
        let [values, names] = [&self.values, &self.names].map(|matrix| bytemuck::cast_slice(matrix.as_slice()));
        [bytemuck::cast_slice::<_, u8>(&indices), values, names].concat()
    }

    /// `None` unless the bytes are whole, and of data with at least these examples.
    pub fn from_bytes(bytes: &[u8], total: usize) -> Option<Self> {
        let words =
            |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| u32::from_ne_bytes(it) as usize));
        let (sizes, rest) = bytes.split_at_checked(16)?;
        let [count, width, links, named] = words(sizes).try_into().ok()?;
        let (examples, rest) = rest.split_at_checked(4 * count)?;
        let (neighbours, values) = rest.split_at_checked(count.checked_mul(4 * links)?)?;
        let (values, names) = values.split_at_checked(count.checked_mul(4 * width)?)?;
        let examples = words(examples);
        let neighbours = words(neighbours);
        let are_known = examples.iter().all(|&i| i < total) && neighbours.iter().all(|&column| column < count);

        (are_known && Some(names.len()) == named.checked_mul(4 * width)).then(|| Self {
            names: Matrix::from_vec(width, named, bytemuck::pod_collect_to_vec(names)),
            examples,
            values: Matrix::from_vec(width, count, bytemuck::pod_collect_to_vec(values)),
            neighbours: neighbours.chunks(links.max(1)).map(Vec::from).collect(),
        })
    }
}

pub struct LiveFeatures {
    /// The examples that have features.
    pub examples: Vec<usize>,
    /// For each example of the data, its column.
    columns: Vec<Option<usize>>,
    /// The features smoothed over their neighbours, if they have any; and then the plain ones.
    views: Vec<Matrix>,
    names: Matrix,
}

impl LiveFeatures {
    /// For data with this `total` of examples.
    pub fn new(StoredFeatures { examples, values, neighbours, names }: StoredFeatures, total: usize) -> Self {
        let mut columns = vec![None; total];
        examples.iter().enumerate().for_each(|(column, &example)| columns[example] = Some(column));
        let smooth = (!neighbours.is_empty()).then(|| smoothed(&values, &neighbours, NEIGHBOURS));
        Self { examples, columns, names, views: smooth.into_iter().chain([values]).collect() }
    }

    #[cfg(test)]
    pub fn of_points(values: Matrix, names: Matrix) -> Self {
        let total = values.ncols();
        Self::new(StoredFeatures { examples: (0..total).collect(), values, neighbours: Vec::new(), names }, total)
    }

    pub fn has(&self, example: usize) -> bool {
        self.columns[example].is_some()
    }

    /// Whether the encoder has read the name of the listed class at this `position`.
    pub fn has_name(&self, position: usize) -> bool {
        position < self.names.ncols() && self.names.column(position).amax() > 0.0
    }

    /// How like the `examples` are to the names at these `positions`: a row for each position, which is 0 for `None`.
    pub(super) fn likeness(&self, positions: &[Option<usize>], examples: &[usize]) -> Matrix {
        let to_all = self.names.tr_mul(&self.points(0, examples));
        Matrix::from_fn(positions.len(), examples.len(), |row, example| {
            positions[row].map_or(0.0, |name| to_all[(name, example)])
        })
    }

    pub(super) fn views(&self) -> usize {
        self.views.len()
    }

    /// A column for each of the examples, which must all have features.
    pub(super) fn points(&self, view: usize, examples: &[usize]) -> Matrix {
        self.views[view].select_columns(&Vec::from_iter(examples.iter().filter_map(|&example| self.columns[example])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_features_come_back_whole_or_not_at_all() {
        let values = Matrix::from_fn(2, 3, |row, column| (row + 2 * column) as f32);
        let stored = StoredFeatures {
            examples: vec![4, 0, 2],
            names: values.columns(0, 2).into(),
            values,
            neighbours: vec![vec![1], vec![2], vec![0]],
        };
        let bytes = stored.to_bytes();
        assert_eq!(StoredFeatures::from_bytes(&bytes, 5), Some(stored));
        assert_eq!(StoredFeatures::from_bytes(&bytes, 4), None);
        assert!((0..bytes.len()).all(|len| StoredFeatures::from_bytes(&bytes[..len], 5).is_none()));
    }
}
