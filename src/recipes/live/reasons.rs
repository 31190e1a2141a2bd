//! Why the live model guesses as it does.

use super::LiveModel;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::shapley::Walks;
use crate::metrics::ranked;

const BACKGROUNDS: usize = 12;

impl LiveModel {
    /// Up to `count` other labeled examples, the one most like this `example` first. It must have features.
    pub fn similar(&self, example: usize, count: usize) -> Vec<usize> {
        let others = Vec::from_iter(self.sample.labels.iter().map(|label| label.example).filter(|&it| it != example));
        let [own, points] = [&[example][..], &others].map(|examples| self.features().points(self.setting.0, examples));
        let closeness = Vec::from_iter(points.column_iter().map(|point| -f64::from((point - own.column(0)).norm())));
        ranked(&closeness).into_iter().take(count).map(|index| others[index]).collect()
    }

    /// The effect of each column of a table on one `output` of the guess for an `example` that has features. `widths`
    /// says how many features each column gives. `None` if the features are not those of the columns, as in a wide table.
    pub fn effects(&self, example: usize, output: usize, widths: &[usize]) -> Option<Vec<f64>> {
        let features = self.features();
        let column_of = Vec::from_iter(widths.iter().enumerate().flat_map(|(column, &width)| vec![column; width]));
        let own = Some(features.points(self.setting.0, &[example])).filter(|own| own.nrows() == column_of.len())?;
        // The labeled examples come first, and the rest are in random order.
        let backgrounds =
            features.points(self.setting.0, &features.examples[features.examples.len().saturating_sub(BACKGROUNDS)..]);
        let walks = Walks::new(widths.len(), backgrounds.ncols(), 2);
        let mixes = Vec::from_iter(walks.mixes());
        let points = Matrix::from_fn(own.nrows(), mixes.len(), |feature, index| {
            let mix = &mixes[index];
            if mix.is_real[column_of[feature]] { own[feature] } else { backgrounds[(feature, mix.background)] }
        });
        let predict = |points: &Matrix| {
            let predictions = self.calibrated(self.gp.means(points).as_slice(), &vec![0.0; points.ncols()]);
            Vec::from_iter((0..points.ncols()).map(|point| predictions.outputs(point)[output]))
        };
        Some(walks.effects(predict(&own)[0], &predict(&points)))
    }
}
