//! The flags that say what is in the data.

use clap::builder::{OsStringValueParser, TypedValueParser};

use std::path::PathBuf;

use crate::data::{Resolution, Task};
use crate::run::Roles;

flags! {
    #[command(next_help_heading = "Data")]
    Roles {
        /// The column to predict, or several like A,B; rows where it is blank are unlabeled
        #[arg(long, value_name = "COLUMN")]
        target: Option<String>,
        /// The column of texts to learn from, or several like A,B, in place of all other columns
        #[arg(long, value_name = "COLUMN")]
        text: Option<String>,
        /// For a long table of series, the column that names each row's recording; the other numbers are channels
        #[arg(long, value_name = "COLUMN")]
        series: Option<String>,
        /// Labels in a file of their own: IDX, .npy, or a table with the columns id and label
        #[arg(long, value_name = "FILE")]
        labels: Vec<PathBuf>,
        /// More examples, without labels
        #[arg(long, value_name = "PATH")]
        unlabeled: Vec<PathBuf>,
        /// The classes, or a file with the columns class and description. With --pretrained, texts then need no label
        #[arg(long, value_name = "A,B|FILE", value_delimiter = ',', value_parser = OsStringValueParser::new().map(PathBuf::from))]
        classes: Vec<PathBuf>,
        /// The column that names the rows
        #[arg(long, value_name = "COLUMN")]
        id: Option<String>,
        /// Columns to leave out
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        ignore: Vec<String>,
        /// A column such as the patient or the lot; each of its values stays on one side of every split [default: found from the data; none turns that off]
        #[arg(long, value_name = "COLUMN")]
        group: Option<String>,
        /// The column that orders the rows in time, or the steps of a series [default: found from the data; none turns that off]
        #[arg(long, value_name = "COLUMN")]
        order: Option<String>,
        /// The sheet of a workbook
        #[arg(long, value_name = "NAME", hide_short_help = true)]
        sheet: Option<String>,
        /// The table has no header; its columns are named 0, 1, ...
        #[arg(long, hide_short_help = true)]
        no_header: bool,
        /// More marks for a missing cell, such as -9999; the model remembers them
        #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true, hide_short_help = true)]
        missing: Vec<String>,
        /// Take every label as it is written: NA, ? and -1 do not mean "no label", and >50 is 50
        #[arg(long, hide_short_help = true)]
        labels_as_written: bool,
        /// Do without the repairs for subtotals, rows under the header, durations, formulas, and Turkish and Arabic spellings; --pretrained auto then takes texts for English
        #[arg(long, hide_short_help = true)]
        basic_reading: bool,
        /// Columns that hold categories, even if they look like numbers
        #[arg(long, value_name = "A,B", value_delimiter = ',', hide_short_help = true)]
        categories: Vec<String>,
        /// The columns of ids and of labels in --labels; 0,1 if it has no header
        #[arg(long, value_name = "ID,LABEL", value_parser = label_columns, hide_short_help = true)]
        label_columns: Option<[String; 2]>,
        /// The sub-folders whose names are classes [default: all, unless --labels has other classes]
        #[arg(long, value_name = "A,B|all|none", hide_short_help = true)]
        folder_classes: Option<String>,
        /// The file of `scant audit` with its labels corrected; they replace any others, and a blank one removes the label
        #[arg(long, value_name = "FILE", hide_short_help = true)]
        corrections: Vec<PathBuf>,
        #[arg(long, hide_short_help = true, help = format!(
            "{} [default: regression for numbers, unless they are two, or codes whose order means nothing; tags for lists]",
            Task::choices()
        ))]
        task: Option<Task>,
        /// The size that images are stretched to [default: their usual size or that of --pretrained, reduced to suit the device]
        #[arg(long, value_name = "N|WxH", help_heading = "Images", hide_short_help = true)]
        image_size: Option<Resolution>,
    }
}

/// Parses the value of `--label-columns`.
pub fn label_columns(text: &str) -> Result<[String; 2], &'static str> {
    let names = <[String; 2]>::try_from(Vec::from_iter(text.split(',').map(|name| name.trim().to_owned())));
    names.ok().filter(|[id, label]| id != label).ok_or("expected two different columns, like file,class")
}
