//! Python's values as the sources that scant's readers take, so that they are read by the same rules as files.

use std::io::Cursor;
use std::path::PathBuf;

use hound::{SampleFormat, WavSpec, WavWriter};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scant::data::{self, Cells};

use crate::calls::exception;

#[pyclass(frozen, module = "scant._native")]
pub struct Source(pub data::Source);

/// `values` is a list of strings, or for numbers the bytes of an array.
fn cells(kind: &str, values: &Bound<PyAny>) -> PyResult<Cells> {
    // A file of the same table would hold the fewest digits that tell a 32-bit number from its neighbours.
    let as_written = |bytes: &[u8; 4]| f32::from_ne_bytes(*bytes).to_string().parse::<f64>().ok();
    Ok(match kind {
        "float64" => Cells::numbers(values.extract::<&[u8]>()?.as_chunks().0.iter().map(|it| f64::from_ne_bytes(*it))),
        "float32" => Cells::numbers(values.extract::<&[u8]>()?.as_chunks().0.iter().map(as_written)),
        "categories" => Cells::categories(values.extract::<Vec<String>>()?),
        _ => Cells::text(values.extract::<Vec<String>>()?),
    })
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn table(name: &str, columns: Vec<(String, (String, Bound<PyAny>))>) -> PyResult<Self> {
        let columns = columns.into_iter().map(|(name, (kind, values))| Ok((name, cells(&kind, &values)?)));
        data::Source::table(name, columns.collect::<PyResult<Vec<_>>>()?).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn labels(name: &str, labels: (String, Bound<PyAny>)) -> PyResult<Self> {
        Ok(Self(data::Source::labels(name, cells(&labels.0, &labels.1)?)))
    }

    #[staticmethod]
    fn path(path: PathBuf) -> Self {
        Self(data::Source::path(path))
    }

    #[staticmethod]
    fn content(name: &str, bytes: &[u8]) -> Self {
        Self(data::Source::memory(name, bytes.to_vec()))
    }

    /// The pixels become an uncompressed PNG file, and so are resized and scaled just as that file would be.
    #[staticmethod]
    fn image(name: &str, shape: (u32, u32, usize), pixels: &[u8]) -> PyResult<Self> {
        use ExtendedColorType::*;
        let (height, width, channels) = shape;
        let values = height as usize * width as usize * channels;
        let types = [(1, [L8, La8, Rgb8, Rgba8]), (2, [L16, La16, Rgb16, Rgba16])];
        let types = types.into_iter().find(|(bytes, _)| bytes * values == pixels.len()).map(|(_, types)| types);
        let color = types.and_then(|types| types.get(channels.checked_sub(1)?).copied());
        let color =
            color.ok_or_else(|| PyValueError::new_err(format!("{name} does not have the shape of an image")))?;
        let mut file = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Uncompressed, FilterType::NoFilter);
        let written = encoder.write_image(pixels, width, height, color);
        written.map_err(|cause| PyValueError::new_err(format!("{name}: {cause}")))?;
        Ok(Self(data::Source::memory(name, file)))
    }

    #[staticmethod]
    fn image_files(name: &str, files: Vec<PyRef<Self>>) -> Self {
        Self(data::Source::image_files(name, files.iter().map(|file| file.0.clone())))
    }

    /// `samples` are the bytes of 32-bit floats. They become a WAV file, and so are read just as that file would be.
    #[staticmethod]
    fn sound(name: &str, rate: u32, samples: &[u8]) -> PyResult<Self> {
        let format =
            WavSpec { channels: 1, sample_rate: rate, bits_per_sample: 32, sample_format: SampleFormat::Float };
        let mut file = Cursor::new(Vec::new());
        let written = WavWriter::new(&mut file, format).and_then(|mut writer| {
            samples.as_chunks().0.iter().try_for_each(|sample| writer.write_sample(f32::from_ne_bytes(*sample)))?;
            writer.finalize()
        });
        written.map_err(|cause| PyValueError::new_err(format!("{name}: {cause}")))?;
        Ok(Self(data::Source::memory(name, file.into_inner())))
    }

    #[staticmethod]
    fn recording_files(name: &str, files: Vec<PyRef<Self>>) -> Self {
        Self(data::Source::recording_files(name, files.iter().map(|file| file.0.clone())))
    }
}
