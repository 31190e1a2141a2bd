//! Which source file uses which. Rust's own tokenizer reads the files, so comments and strings do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module is named by its path from the crate's root, such as `["data", "io", "source"]`.
pub type ModulePath = Vec<String>;

const DEFINING: [&str; 8] = ["struct", "enum", "trait", "fn", "const", "static", "type", "macro_rules"];

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    /// For each name that `use` brings in, the path that it stands for.
    aliases: BTreeMap<String, Vec<String>>,
    /// The paths in its code and in its private imports. A re-export alone is no use.
    used: Vec<Vec<String>>,
}

pub struct Sources(BTreeMap<ModulePath, Module>);

impl Sources {
    pub fn of_crate() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
        Self::new(files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(|file| {
            let name = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            (name, std::fs::read_to_string(&file).unwrap())
        }))
    }

    /// From the name and the text of each file. Modules that only tests compile are left out.
    pub fn new(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let (mut modules, mut for_tests) = (BTreeMap::new(), Vec::new());
        for (name, text) in files {
            let parts = name.trim_end_matches(".rs").split('/').filter(|part| !["mod", "lib"].contains(part));
            let (path, mut module) = (Vec::from_iter(parts.map(String::from)), Module::default());
            for item in items(text.parse().unwrap()) {
                let words = Vec::from_iter(item.iter().map(|token| token.to_string().replace(' ', "")));
                if !words.iter().any(|word| word == "[cfg(test)]") {
                    module.add(&item, &words);
                } else if let [.., keyword, name, _] = &words[..]
                    && keyword == "mod"
                {
                    for_tests.push([&path[..], std::slice::from_ref(name)].concat());
                }
            }
            modules.insert(path, module);
        }
        modules.retain(|path, _| !for_tests.contains(path));
        Self(modules)
    }

    /// For each file, the other files that define something which it uses.
    pub fn imports(&self) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
        let of_file = |(here, module): (&ModulePath, &Module)| {
            let files = module.used.iter().filter_map(|path| self.defining_file(here, path));
            (here.clone(), files.filter(|file| file != here).collect())
        };
        self.0.iter().map(of_file).collect()
    }

    /// Follows re-exports. `None` for a local variable, a whole module, or something of another crate.
    fn defining_file(&self, here: &[String], path: &[String]) -> Option<ModulePath> {
        let ((first, rest), module) = (path.split_first()?, self.0.get(here)?);
        let child = [here, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.defining_file(&[], rest),
            "super" => self.defining_file(here.split_last()?.1, rest),
            "self" => self.defining_file(here, rest),
            // A function may have the name of its module, and only the module has a path below it.
            _ if !rest.is_empty() && self.0.contains_key(&child) => self.defining_file(&child, rest),
            _ if module.defined.contains(first) => Some(here.into()),
            _ => {
                let alias = module.aliases.get(first)?;
                let is_ours = alias[0] != *first || self.0.contains_key(&child);
                is_ours.then(|| self.defining_file(here, &[alias, rest].concat()))?
            }
        }
    }
}

/// Splits a file after each `;`, and after each `{...}` outside a `use`.
fn items(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut items, mut item) = (Vec::new(), Vec::<TokenTree>::new());
    for token in tokens {
        let is_block = matches!(&token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let is_end = if is_block { !item.iter().any(|it| is_word(it, "use")) } else { token.to_string() == ";" };
        item.push(token);
        items.extend(is_end.then(|| std::mem::take(&mut item)));
    }
    items
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

impl Module {
    fn add(&mut self, item: &[TokenTree], words: &[String]) {
        if let Some(keyword) = words.iter().position(|word| word == "use") {
            for (name, path) in imported(&item[keyword + 1..], &[]) {
                self.used.extend((!words.contains(&"pub".into())).then(|| path.clone()));
                self.aliases.insert(name, path);
            }
        } else if !words.contains(&"mod".into()) {
            let mut after_keyword = words.iter().skip_while(|word| !DEFINING.contains(&word.as_str()));
            self.defined.extend(after_keyword.find(|word| !DEFINING.contains(&word.as_str()) && *word != "!").cloned());
            self.add_paths(item);
        }
    }

    fn add_paths(&mut self, tokens: &[TokenTree]) {
        let mut path = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let follows = |back: usize, mark: char| {
                index >= back && matches!(&tokens[index - back], TokenTree::Punct(it) if it.as_char() == mark)
            };
            match token {
                TokenTree::Ident(name) if follows(1, ':') && follows(2, ':') => path.push(name.to_string()),
                TokenTree::Ident(_) if follows(1, '.') && !follows(2, '.') => {}
                TokenTree::Ident(name) => self.used.push(std::mem::replace(&mut path, vec![name.to_string()])),
                TokenTree::Group(group) => self.add_paths(&Vec::from_iter(group.stream())),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
        self.used.push(path);
    }
}

/// The names that the tree of a `use` brings in, each with its whole path.
fn imported(tree: &[TokenTree], prefix: &[String]) -> Vec<(String, Vec<String>)> {
    let mut all = Vec::new();
    for branch in tree.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ',')) {
        let names =
            Vec::from_iter(branch.iter().filter(|it| matches!(it, TokenTree::Ident(_))).map(ToString::to_string));
        let own = names.iter().take_while(|name| *name != "as");
        let mut path = Vec::from_iter(prefix.iter().chain(own).cloned());
        if let Some(TokenTree::Group(group)) = branch.iter().find(|it| matches!(it, TokenTree::Group(_))) {
            all.extend(imported(&Vec::from_iter(group.stream()), &path));
        } else if let Some(name) = names.last() {
            let name = if name == "self" { path.pop().and(path.last()).unwrap() } else { name };
            all.push((name.clone(), path.clone()));
        }
    }
    all
}
