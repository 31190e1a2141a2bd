//! The names by which a launch's buffers and parameters are matched to its shader's.

/// A name, as its 64-bit FNV-1a hash. A launch has dozens, and comparing them as text took a large part of the host's
/// time in a step. The compiler works out the hash of a literal.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Name(u64);

impl Name {
    #[inline(always)]
    pub const fn of(text: &str) -> Self {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut at = 0;
        while at < text.len() {
            hash = (hash ^ text.as_bytes()[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        Self(hash)
    }

    /// The value of the first of `entries` that has this name.
    pub fn find<T: Copy>(self, entries: &[(Self, T)]) -> Option<T> {
        entries.iter().find(|(name, _)| *name == self).map(|&(_, value)| value)
    }
}

/// Names that a shader declares, in order, with their text for error messages.
#[derive(Default)]
pub(super) struct Declared {
    pub names: Vec<Name>,
    pub texts: Vec<String>,
}

impl Declared {
    pub fn push(&mut self, text: Option<&str>) {
        self.names.push(Name::of(text.unwrap_or_default()));
        self.texts.push(text.unwrap_or_default().to_owned());
    }
}
