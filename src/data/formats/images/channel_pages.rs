//! Which pages of a TIFF file are the channels of one image. Only the description on its first page tells channels
//! from slices or points in time, and ImageJ, OME and Python's tifffile each write that in a way of their own.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use serde::Deserialize;

/// Channels become red, green and blue, so no more are read.
pub const MOST_CHANNELS: usize = 3;

/// How a file's description arranges its pages.
pub struct Stack {
    pub channels: usize,
    /// The pages of all channels, slices and points in time.
    pub pages: usize,
    /// For each channel that is read, the page with its first slice at the first point in time.
    pub channel_pages: Vec<usize>,
}

impl Stack {
    pub fn described_by(description: &str) -> Option<Self> {
        match description.trim_start() {
            text if text.starts_with("ImageJ=") => Self::of_imagej(text),
            text if text.starts_with('<') => Self::of_ome(text),
            text => Self::of_tifffile(text),
        }
    }

    /// `axes` has the letter and the length of each axis along which pages lie, with the fastest-changing axis first.
    fn of_axes(axes: &[(char, usize)]) -> Option<Self> {
        let product = |axes: &[(char, usize)]| axes.iter().try_fold(1usize, |all, axis| all.checked_mul(axis.1));
        let pages = product(axes).filter(|&pages| pages > 0)?;
        let (channels, stride) = match axes.iter().position(|axis| axis.0 == 'C') {
            Some(position) => (axes[position].1, product(&axes[..position])?),
            None => (1, 1),
        };
        Some(Self { channels, pages, channel_pages: (0..channels.min(MOST_CHANNELS)).map(|c| c * stride).collect() })
    }

    /// Lines such as `channels=2`. ImageJ always stores the channels of a slice side by side.
    fn of_imagej(text: &str) -> Option<Self> {
        let number = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse::<usize>().ok());
        let channels = number("channels=").unwrap_or(1);
        let others = number("images=").unwrap_or(channels).checked_div(channels)?;
        Self::of_axes(&[('C', channels), ('Z', others)])
    }

    /// JSON such as `{"shape": [2, 512, 512], "axes": "CYX"}`.
    fn of_tifffile(text: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Shape {
            shape: Vec<usize>,
            axes: String,
        }
        let Shape { shape, axes } = serde_json::from_str(text).ok()?;
        let mut axes = Vec::from_iter(axes.strip_suffix("YX")?.chars().zip(shape));
        axes.reverse();
        Self::of_axes(&axes)
    }

    /// XML whose first `Pixels` element gives the axes. The `TiffData` elements in it may put a plane on another page.
    fn of_ome(text: &str) -> Option<Self> {
        let attribute =
            |element: &BytesStart, name: &str| Some(element.try_get_attribute(name).ok()??.value.into_owned());
        let number = |element: &BytesStart, name: &str| attribute(element, name)?.trim().parse::<usize>().ok();
        let mut reader = Reader::from_str(text);
        let mut stack = None;
        loop {
            match reader.read_event().ok()? {
                Event::Start(element) | Event::Empty(element) => match (element.local_name().as_ref(), &mut stack) {
                    ("Pixels", None) => {
                        let order = attribute(&element, "DimensionOrder")?;
                        let axis = |letter| Some((letter, number(&element, &format!("Size{letter}"))?));
                        let axes = order.strip_prefix("XY")?.chars().take(3).map(axis);
                        stack = Some(Self::of_axes(&axes.collect::<Option<Vec<_>>>()?)?);
                    }
                    ("Pixels", Some(_)) => return stack,
                    ("TiffData", Some(Self { channel_pages, .. })) => {
                        let [channel, slice, time, page] =
                            ["FirstC", "FirstZ", "FirstT", "IFD"].map(|name| number(&element, name).unwrap_or(0));
                        if let Some(own) = channel_pages.get_mut(channel).filter(|_| slice == 0 && time == 0) {
                            *own = page;
                        }
                    }
                    _ => {}
                },
                Event::Eof => return stack,
                _ => {}
            }
        }
    }
}
