//! The keys that all randomness comes from.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

/// Names a stream of random numbers. There is no generator state: a step's draws follow from the seed and the
/// step's number alone, so a step can be repeated exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub u64);

impl Key {
    /// An independent key for the `index`th of something: a step, an epoch, a member.
    pub fn at(self, index: usize) -> Self {
        Self(mix(mix(self.0) ^ index as u64))
    }

    /// An independent key for one purpose.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |key, byte| key.at(byte.into()))
    }

    /// A generator for draws on the host.
    pub(crate) fn rng(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.0)
    }
}

/// One step of SplitMix64, a bijection.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
