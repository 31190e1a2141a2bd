//! Whether a column's numbers are a few levels that repeat, and so may be names rather than measurements.

/// Only this many numbers at the top of a column are looked at.
const MOST_SEEN: usize = 2000;
/// Looking stops early once there are more distinct numbers than this.
const MOST_DIFFERENT: usize = 40;
const FEW: usize = 10;

/// The different numbers of a column, each with the length of its text.
#[derive(Default)]
pub struct Levels {
    different: Vec<(f64, usize)>,
    seen: usize,
}

impl Levels {
    pub fn add(&mut self, value: f64, text_len: usize) {
        if self.seen < MOST_SEEN && self.different.len() <= MOST_DIFFERENT {
            self.seen += 1;
            if !self.different.contains(&(value, text_len)) {
                self.different.push((value, text_len));
            }
        }
    }

    fn repeat(&self) -> bool {
        self.different.len() <= MOST_DIFFERENT && self.seen >= 3 * self.different.len()
    }

    /// Whether there are only a few distinct numbers, and they repeat. This also holds if there are no numbers.
    pub fn are_few(&self) -> bool {
        self.different.len() <= FEW && self.repeat()
    }

    /// A level like 1.1 that is also written with more zeros.
    pub fn twin(&self) -> Option<f64> {
        let values = || self.different.iter().map(|&(value, _)| value).filter(|value| value.fract() != 0.0);
        values().find(|&value| self.repeat() && values().filter(|&other| other == value).count() > 1)
    }
}
