//! Loss scaling. In f16, small gradients round to zero and large ones overflow. So the loss is multiplied by the
//! largest power of two that has lately been safe, and the optimiser divides the gradients by it.

use crate::gpu::Precision;

const FIRST: f32 = 1024.0;
const LARGEST: f32 = 65_536.0;
/// If gradients still overflow at this scale, the run has diverged and a lower scale would not help.
const SMALLEST: f32 = 1.0 / 256.0;
const GROW_AFTER: usize = 200;

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct LossScale {
    /// What the loss is multiplied by; `None` in f32, which needs no scaling.
    pub factor: Option<f32>,
    /// Steps without an overflow since the factor last changed.
    sound_steps: usize,
}

impl LossScale {
    pub fn new(precision: Precision) -> Self {
        Self { factor: precision.is_half().then_some(FIRST), sound_steps: 0 }
    }

    pub fn count_sound_steps(&mut self, steps: usize) {
        self.sound_steps += steps;
        if self.sound_steps >= GROW_AFTER {
            *self = Self { factor: self.factor.map(|factor| (2.0 * factor).min(LARGEST)), sound_steps: 0 };
        }
    }

    /// Lowers the scale after a gradient that was not finite. Returns whether the step is worth repeating.
    pub fn lower(&mut self) -> bool {
        *self = Self { factor: self.factor.map(|factor| factor / 4.0), sound_steps: 0 };
        self.factor.is_some_and(|factor| factor >= SMALLEST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_grows_while_steps_are_sound_and_gives_up_after_some_overflows() {
        let mut scale = LossScale::new(Precision::F16);
        scale.count_sound_steps(GROW_AFTER - 1);
        assert!(scale.lower() && scale.factor == Some(256.0));
        scale.count_sound_steps(GROW_AFTER - 1);
        assert_eq!(scale.factor, Some(256.0));
        (0..20).for_each(|_| scale.count_sound_steps(GROW_AFTER));
        assert_eq!(scale.factor, Some(LARGEST));
        assert_eq!((0..100).take_while(|_| scale.lower()).count(), 12);
        assert!(!LossScale::new(Precision::F32).lower());
    }
}
