//! The features of texts: their topics, by latent semantic analysis of words and word pairs.

use super::encoded::{Encoded, FeaturePurpose};
use super::{ExamplePool, FeatureSet, Featurizer};
use crate::algorithms::matrix::Matrix;
use crate::algorithms::term_matrix::TermMatrix;
use crate::data::{Examples, Terms};
use crate::model::Frozen;
use crate::nn::{Array, EncoderSpec, NetworkSpec, Pooling, Preprocessing, TERM_WEIGHTS};
use crate::notices::warning;
use crate::recipes::progress::as_stage;
use crate::settings::UNLABELED;
use crate::train::Observer;
use crate::{Error, Key, Result};

/// The topics that a [`TopicEncoder`] gives.
const ENCODED_TOPICS: usize = 128;

/// The topics of the pool's own texts, together with their terms. It gives no encoder for new texts.
pub struct Topics {
    /// How many weights for each term a learner will fit, which limits the number of terms.
    pub outputs: usize,
    pub key: Key,
}

impl Featurizer for Topics {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        let terms = term_matrix(pool, 0..pool.examples.len(), self.outputs, observer)?;
        let values = pool.remember("topics", || terms.topics(self.key, &mut as_stage(observer, "topics")))?;
        Ok(FeatureSet::new(pool, values, None, Some(terms)))
    }
}

/// The leading topics as a frozen encoder, which a saved model can run on new texts.
pub struct TopicEncoder {
    pub key: Key,
}

impl Featurizer for TopicEncoder {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        let purpose = FeaturePurpose::of(pool.data);
        if purpose == FeaturePurpose::NumbersWithFewUnlabeled {
            let problem =
                "the topics are fitted to the labeled texts, so the score flatters and the intervals may be too narrow";
            warning!("few_unlabeled", problem, format!("add some hundred texts with {UNLABELED}"));
        }
        pool.encoded(|| {
            let fitted = purpose.fitted_positions(pool.data, &pool.examples);
            let terms = term_matrix(pool, fitted.into_iter(), ENCODED_TOPICS, observer)?;
            let topics = terms.topics(self.key, &mut as_stage(observer, "topics"))?;
            let base = term_encoder(&terms, &terms.topic_axes(&topics, ENCODED_TOPICS)?);
            let raw = pool.extract_all(&base, observer)?;
            Ok(Encoded::centred(base, &raw, purpose))
        })
    }
}

/// The tf-idf matrix of the texts at some `positions` of the pool.
fn term_matrix(
    pool: &ExamplePool,
    positions: impl Iterator<Item = usize>,
    outputs: usize,
    observer: &mut Observer,
) -> Result<TermMatrix> {
    let Examples::Texts(all) = &pool.data.examples else { return Err(Error::input("only texts have topics")) };
    let texts = Vec::from_iter(positions.map(|position| all.text(pool.examples[position])));
    let terms = Terms::fit(&texts, pool.data.word_rules, TermMatrix::most_terms(pool.gpu, outputs));
    TermMatrix::new(pool.gpu, terms, &texts, outputs, &mut as_stage(observer, "terms"))
}

/// The encoder that gives any text the weighted sum of its terms' columns of `per_term`.
pub fn term_encoder(matrix: &TermMatrix, per_term: &Matrix) -> Frozen {
    let (width, terms) = per_term.shape();
    let table = Array { shape: vec![1, terms, width], values: per_term.as_slice().into() };
    let preprocessing = Preprocessing::Terms(matrix.terms.clone());
    let network = NetworkSpec { preprocessing, encoder: EncoderSpec::Bag { width }, pooling: Pooling::Mean };
    Frozen { network, arrays: [(TERM_WEIGHTS.into(), table)].into() }
}
