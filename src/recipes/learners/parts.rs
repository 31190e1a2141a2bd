//! The parts of an example that a linear model can read: the terms of a text, an encoder's features, or a row's cells.

use nalgebra::DVector;

use super::fold_by_fold::{linear_member, trunk_member};
use crate::Result;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::ridge::Affine;
use crate::algorithms::term_matrix::TermMatrix;
use crate::data::{Scaling, Terms, TextField};
use crate::model::{Frozen, Member};
use crate::nn::{Arrays, NetworkSpec, Preprocessing};
use crate::recipes::features::{scaled_columns, term_encoder};
use crate::recipes::problem::Problem;
use crate::recipes::progress::as_stage;
use crate::train::Observer;

/// Term frequencies are counted in the labeled texts and at most this many others.
const MOST_COUNTED: usize = 5000;
/// A column counts as this share of a whole text, up to as much as that text for all columns together.
const COLUMN_WEIGHT: f32 = 0.1;

#[derive(Clone)]
pub enum Part {
    /// Words, word pairs and character n-grams.
    Terms(TextField),
    /// The plan's features, which are the model's trunk. Of rows with texts, this may be those of one column.
    Features(TextField),
    Cells(Scaling),
}

/// A part's values for all labels.
pub(super) enum PartValues {
    /// With the text that they are of, if the examples are rows.
    Terms(TermMatrix, Option<TextField>),
    /// A column for each label, and its transpose. The values are the part's own, times a `scale`.
    Dense { values: Matrix, transposed: Matrix, scale: f32, scaling: Option<Scaling> },
}

impl Part {
    /// `None` for a text of which no term occurs twice.
    pub(super) fn read(&self, problem: &Problem, observer: &mut Observer) -> Result<Option<PartValues>> {
        let Problem { gpu, data, labeled, .. } = problem;
        let dense = |values: Matrix, scale: f32, scaling| {
            let values = values * scale;
            Some(PartValues::Dense { transposed: values.transpose(), values, scale, scaling })
        };
        let columns = data.schema.input.text_columns().len();
        Ok(match self {
            &Self::Terms(field) => {
                let texts_of = |examples: &[usize]| data.examples.select(examples).text_field(field).into_owned();
                let terms = problem.terms(field, || {
                    let counted = texts_of(&problem.labeled_and_sample(MOST_COUNTED));
                    let counted = Vec::from_iter(counted.text_columns().iter().flat_map(|texts| texts.iter()));
                    Terms::with_spellings(&counted, data.word_rules, TermMatrix::most_terms(gpu, problem.outputs()))
                });
                if terms.is_empty() {
                    return Ok(None);
                }
                let own = texts_of(labeled);
                let own = Vec::from_iter(own.text_columns().iter().flat_map(|texts| texts.iter()));
                let matrix = TermMatrix::new(gpu, terms, &own, problem.outputs(), &mut as_stage(observer, "terms"))?;
                Some(PartValues::Terms(matrix, Some(field).filter(|_| columns > 0)))
            }
            Self::Features(field) => {
                let features = problem.features("", observer)?;
                let mut values = features.values.select_columns(&features.columns_of(labeled));
                let &TextField::Column(column) = field else { return Ok(dense(values, 1.0, None)) };
                let each = values.nrows() / columns;
                values
                    .row_iter_mut()
                    .enumerate()
                    .filter(|(row, _)| row / each != column)
                    .for_each(|(_, mut row)| row.fill(0.0));
                dense(values, (columns as f32).sqrt(), None)
            }
            Self::Cells(scaling) => {
                let scale = COLUMN_WEIGHT.min((scaling.columns() as f32).recip()).sqrt();
                dense(scaled_columns(scaling, data, labeled), scale, Some(scaling.clone()))
            }
        })
    }
}

impl PartValues {
    /// Takes a column for each label, and multiplies by the dot products of the labels.
    pub fn times_gram(&self, per_label: &Matrix) -> Result<Matrix> {
        match self {
            Self::Terms(matrix, _) => matrix.times_gram(per_label),
            Self::Dense { values, transposed, .. } => Ok(per_label * transposed * values),
        }
    }

    /// The member whose scores are the `bias` plus the dot products with the labels, times these `coefficients`.
    pub fn member(&self, coefficients: &Matrix, bias: DVector<f32>) -> Result<Member> {
        Ok(match self {
            Self::Terms(matrix, text) => {
                term_member(matrix, *text, Affine { weight: matrix.sum_by_term(coefficients)?, bias })
            }
            Self::Dense { transposed, scale, scaling, .. } => {
                let head = Affine { weight: coefficients * transposed * *scale, bias };
                let Some(scaling) = scaling else { return Ok(trunk_member(head)) };
                let network = NetworkSpec::mlp(Preprocessing::Table(scaling.clone()), &[]);
                linear_member(Frozen { network, arrays: Arrays::new() }, head)
            }
        })
    }
}

/// A member with a weight for each term. Its encoder gives the scores, so its head only adds the bias.
pub(super) fn term_member(matrix: &TermMatrix, text: Option<TextField>, Affine { weight, bias }: Affine) -> Member {
    let head = Affine { weight: Matrix::identity(bias.len(), bias.len()), bias };
    Member { text, ..linear_member(term_encoder(matrix, &weight), head) }
}
