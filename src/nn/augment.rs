//! Image augmentation. A *view* is one randomly changed copy of an image: the host draws a few numbers for it, and the
//! device applies them.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::Key;
use crate::data::{ImageSize, Share};
use crate::kernels::image::{Patches, View};

// Patches overlap, so an untouched patch gives its neighbours away by its exact pixels, brightness and colour. Jitter
// takes those shortcuts from the contrastive task (as in van den Oord et al.), and varies the labeled images too.

/// Jitter shifts a patch by up to the image's side over this. On 28 px, twice that shift costs a point of accuracy.
const SIDE_PER_SHIFT: usize = 16;
/// Jitter changes a patch's brightness, and the logarithm of its gamma, by up to this much.
const TONE_JITTER: f32 = 0.3;
/// Jitter changes each of red, green and blue by up to this share.
const TINT_JITTER: f32 = 0.2;
/// The share of the patches that jitter turns grey.
const GREY_SHARE: f64 = 0.3;

/// How strongly training images are changed. A recording loses up to an eighth at each end, or with `Strong` a quarter.
/// `Jitter` and `Strong` also change the pitch and the timbre of a sound.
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
    /// Each patch on its own: a shift of up to a 16th of the side, gamma, brightness and colour. A flip, unless the pictures all face one way.
    Jitter,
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

    /// The views of a batch's `index`th image: one for each patch of a `grid`, column by column. They do not depend on the
    /// other images, so a batch can be encoded in pieces.
    pub(super) fn views(self, index: usize, size: ImageSize, grid: usize) -> impl Iterator<Item = View> {
        let strength = if index >= self.strong_from { Augment::Strong } else { self.strength };
        let whole = self.view_of_whole(strength, index, size);
        let mut rng = (strength == Augment::Jitter).then(|| self.key_at(index).named("jitter").rng());
        let strides = [size.height, size.width].map(|side| Patches::along(side, grid).0);
        (0..grid * grid).map(move |patch| {
            let corner = [patch % grid * strides[0], patch / grid * strides[1]].map(|at| at as i32);
            let view = View {
                shift: [0, 1].map(|axis| whole.shift[axis] + corner[axis]),
                blank_corner: [0, 1].map(|axis| whole.blank_corner[axis] - corner[axis]),
                ..whole
            };
            rng.as_mut().map_or(view, |rng| jittered(view, size, rng))
        })
    }

    /// The changes that all patches of an image share.
    fn view_of_whole(self, strength: Augment, index: usize, size: ImageSize) -> View {
        let mut view = View::UNCHANGED;
        let (shift_at_28, changes_pixels) = match strength {
            Augment::None => return view,
            Augment::Jitter => (0, false),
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

fn jittered(view: View, size: ImageSize, rng: &mut impl Rng) -> View {
    let reach = (size.height.min(size.width) / SIDE_PER_SHIFT) as i32;
    View {
        shift: view.shift.map(|shift| shift + rng.random_range(-reach..=reach)),
        gamma: rng.random_range(-TONE_JITTER..TONE_JITTER).exp(),
        brightness: 1.0 + rng.random_range(-TONE_JITTER..TONE_JITTER),
        tint: [(); 3].map(|()| 1.0 + rng.random_range(-TINT_JITTER..TINT_JITTER)),
        is_grey: rng.random_bool(GREY_SHARE).into(),
        ..view
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: ImageSize = ImageSize { height: 32, width: 48, channels: 3 };

    fn views(strength: Augment, index: usize, grid: usize) -> Vec<View> {
        Augmentation { strength, flip: true, key: Key(3), ..Augmentation::NONE }.views(index, SIZE, grid).collect()
    }

    #[test]
    fn jitter_varies_each_patch_near_its_place_but_flips_the_image_as_a_whole() {
        let mut flipped = 0;
        for index in 0..40 {
            let patches = views(Augment::Jitter, index, 3);
            for (patch, (view, plain)) in patches.iter().zip(views(Augment::None, index, 3)).enumerate() {
                assert_eq!(plain.shift, [8 * (patch as i32 % 3), 12 * (patch as i32 / 3)]);
                assert!([0, 1].iter().all(|&axis| (view.shift[axis] - plain.shift[axis]).abs() <= 2));
                assert_eq!(view.flip, patches[0].flip);
                assert!(patch == 0 || view.brightness != patches[0].brightness);
            }
            flipped += patches[0].flip;
        }
        assert!((10..30).contains(&flipped), "{flipped}");
    }

    #[test]
    fn the_patches_of_a_strong_view_are_parts_of_one_picture() {
        let whole = views(Augment::Strong, 5, 1)[0];
        for view in views(Augment::Strong, 5, 3) {
            let blank_in_image = |view: View| [0, 1].map(|axis| view.blank_corner[axis] + view.shift[axis]);
            assert_eq!(blank_in_image(view), blank_in_image(whole));
            assert_eq!(View { shift: whole.shift, blank_corner: whole.blank_corner, ..view }, whole);
        }
    }
}
