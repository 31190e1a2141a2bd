//! Image augmentation. A *view* is one randomly changed copy of an image: the host draws a few numbers for it, and the
//! device applies them.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Key;
use crate::data::{ImageSize, Share};
use crate::kernels::image::View;

/// How strongly training images are changed.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Augment {
    /// Not at all.
    #[default]
    None,
    /// A flip, and a shift of up to 7% of the side.
    Weak,
    /// A flip, a shift of up to 11%, gamma, brightness, and a square of 39% of the side blanked out.
    Strong,
}

/// How the images of one batch are augmented.
#[derive(Clone, Copy, Debug)]
pub struct Augmentation {
    /// How strongly to change the images.
    pub strength: Augment,
    /// Whether they may be mirrored left to right.
    pub flip: bool,
    /// Where the draws come from.
    pub key: Key,
    /// The images of a batch from this index on are changed strongly, whatever `strength` says.
    pub strong_from: usize,
    /// This rank's share of the batch, so that an example gets the same view on any number of ranks.
    pub share: Share,
}

impl Augmentation {
    /// No augmentation.
    pub const NONE: Self =
        Self { strength: Augment::None, flip: false, key: Key(0), strong_from: usize::MAX, share: Share::WHOLE };

    /// The key for the random draws of a batch's `index`th example.
    pub(super) fn key_at(self, index: usize) -> Key {
        self.key.at(self.share.place(index))
    }

    /// The view of a batch's `index`th image. It does not depend on the others, so a batch can be encoded in pieces.
    pub(super) fn view(self, index: usize, size: ImageSize) -> View {
        let strength = if index >= self.strong_from { Augment::Strong } else { self.strength };
        let mut view = View::UNCHANGED;
        let (shift_at_28, changes_pixels) = match strength {
            Augment::None => return view,
            Augment::Weak => (2, false),
            Augment::Strong => (3, true),
        };
        let mut rng = self.key_at(index).rng();
        // Sizes are given for 28 px, and scale with the image.
        let pixels = |at_28: usize| ((at_28 * size.height.min(size.width) + 14) / 28) as i32;
        let reach = pixels(shift_at_28);
        view.flip = (rng.random::<bool>() && self.flip).into();
        view.shift = [(); 2].map(|()| rng.random_range(-reach..=reach));
        if changes_pixels {
            view.gamma = rng.random_range(-0.7f32..0.7).exp();
            view.brightness = rng.random_range(0.6..1.4);
            view.blank_size = pixels(11) as u32;
            view.blank_corner = [size.height, size.width].map(|side| rng.random_range(0..side as i32) - pixels(11) / 2);
        }
        view
    }
}
