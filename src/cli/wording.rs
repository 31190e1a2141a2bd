//! How the command line spells the library's settings and commands.

use crate::notices::FrontEnd;

pub struct CommandLine;

impl FrontEnd for CommandLine {
    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        let flag = match name {
            "output" => "-o".into(),
            "count" => "-n".into(),
            _ => format!("--{}", name.replace('_', "-")),
        };
        match value.filter(|value| !value.is_empty()) {
            // After a space, a value like -9999 would be taken for a flag.
            Some(value) if value.trim_start_matches(['\'', '"']).starts_with('-') => format!("{flag}={value}"),
            Some(value) => format!("{flag} {value}"),
            None => flag,
        }
    }

    fn spell_command(&self, name: &str, operands: &str, settings: &[(&str, &str)]) -> String {
        let words = ["scant", name, operands].into_iter().filter(|word| !word.is_empty()).map(String::from);
        Vec::from_iter(words.chain(settings.iter().map(|(name, value)| self.spell_setting(name, Some(value)))))
            .join(" ")
    }
}
