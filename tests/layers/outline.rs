//! Reduces a source file to what the rules ask about: the paths that it names, and the types that it defines or extends.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Lit, Meta, UseTree};

/// The names of a path, or of a module from the crate's root down.
pub type Segments = Vec<String>;

/// A path as it is written, and where.
pub struct Mention {
    pub module: Segments,
    pub path: Segments,
    pub line: usize,
    pub is_under_cfg_test: bool,
}

/// What a name stands for in a module.
pub enum Meaning {
    Module,
    /// A struct, enum, union or trait.
    Type,
    /// Each path of the aliased type: `Meta` and `Class` for `Meta<Class>`.
    Alias(Vec<Segments>),
    Import(Segments),
}

pub struct Binding {
    pub module: Segments,
    /// `*` for a glob import.
    pub name: String,
    pub meaning: Meaning,
}

pub struct InherentImpl {
    pub module: Segments,
    /// Each path of the type.
    pub paths: Vec<Segments>,
    pub line: usize,
}

#[derive(Default)]
pub struct Outline {
    /// Relative to the crate's source folder.
    pub file: String,
    pub module: Segments,
    /// The `//!` comment, on one line.
    pub header: String,
    pub mentions: Vec<Mention>,
    pub bindings: Vec<Binding>,
    pub inherent_impls: Vec<InherentImpl>,
    /// The modules that this file declares under `#[cfg(test)]`.
    pub test_modules: Vec<Segments>,
    pub first_unsafe_line: Option<usize>,
}

impl Outline {
    pub fn of_folder(folder: &Path) -> Vec<Outline> {
        let mut files = rust_files(folder);
        files.sort();
        let outline = |file: &PathBuf| {
            Outline::of_file(file.strip_prefix(folder).unwrap().to_str().unwrap(), &fs::read_to_string(file).unwrap())
        };
        files.iter().map(outline).collect()
    }

    pub fn of_file(file: &str, text: &str) -> Outline {
        let syntax =
            syn::parse_file(text).unwrap_or_else(|error| panic!("{file}:{}: {error}", error.span().start().line));
        let module = module_of(file);
        let outline = Outline {
            file: file.to_owned(),
            module: module.clone(),
            header: header_in(&syntax.attrs),
            first_unsafe_line: first_unsafe_line(text.parse().unwrap()),
            ..Outline::default()
        };
        let mut reader = Reader { outline, module, is_under_cfg_test: false };
        reader.visit_file(&syntax);
        reader.outline
    }
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

fn module_of(file: &str) -> Segments {
    if matches!(file, "lib.rs" | "main.rs") {
        return Vec::new();
    }
    let stem = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs")).unwrap();
    stem.split('/').map(str::to_owned).collect()
}

fn header_in(attributes: &[Attribute]) -> String {
    let mut text = String::new();
    for attribute in attributes {
        if let Meta::NameValue(pair) = &attribute.meta
            && pair.path.is_ident("doc")
            && let Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) = &pair.value
        {
            text += &format!(" {}", line.value());
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn first_unsafe_line(tokens: TokenStream) -> Option<usize> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(word) if word == "unsafe" => Some(line_of(&word)),
        TokenTree::Group(group) => first_unsafe_line(group.stream()),
        _ => None,
    })
}

fn line_of(word: &Ident) -> usize {
    word.span().start().line
}

fn segments_of(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn paths_in(ty: &syn::Type) -> Vec<Segments> {
    struct Paths(Vec<Segments>);
    impl Visit<'_> for Paths {
        fn visit_path(&mut self, path: &syn::Path) {
            self.0.push(segments_of(path));
            visit::visit_path(self, path);
        }
    }
    let mut paths = Paths(Vec::new());
    paths.visit_type(ty);
    paths.0
}

fn has_cfg_test(item: &Item) -> bool {
    let attributes = match item {
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => return false,
    };
    attributes.iter().any(|attribute| {
        matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("cfg") && list.tokens.to_string() == "test")
    })
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn is_braced(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn without_path_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [first, second, rest @ ..] if is_punct(first, ':') && is_punct(second, ':') => Some(rest),
        _ => None,
    }
}

struct Reader {
    outline: Outline,
    /// The file's module, followed by the inline `mod` blocks that are open.
    module: Segments,
    is_under_cfg_test: bool,
}

impl Reader {
    fn mention(&mut self, path: Segments, line: usize) {
        let mention = Mention { module: self.module.clone(), path, line, is_under_cfg_test: self.is_under_cfg_test };
        self.outline.mentions.push(mention);
    }

    fn bind(&mut self, name: impl ToString, meaning: Meaning) {
        self.outline.bindings.push(Binding { module: self.module.clone(), name: name.to_string(), meaning });
    }

    fn read_use(&mut self, prefix: &[String], tree: &UseTree) {
        let path_to = |last: &Ident| match last.to_string() {
            last if last == "self" && !prefix.is_empty() => prefix.to_vec(),
            last => [prefix, &[last]].concat(),
        };
        let (path, new_name, line) = match tree {
            UseTree::Path(step) => return self.read_use(&path_to(&step.ident), &step.tree),
            UseTree::Group(group) => {
                for item in &group.items {
                    self.read_use(prefix, item);
                }
                return;
            }
            UseTree::Name(leaf) => (path_to(&leaf.ident), None, line_of(&leaf.ident)),
            UseTree::Rename(leaf) => (path_to(&leaf.ident), Some(leaf.rename.to_string()), line_of(&leaf.ident)),
            UseTree::Glob(glob) => (prefix.to_vec(), Some("*".to_owned()), glob.star_token.span.start().line),
        };
        self.bind(new_name.as_ref().or(path.last()).unwrap(), Meaning::Import(path.clone()));
        self.mention(path, line);
    }

    fn read_impl(&mut self, block: &syn::ItemImpl) {
        if block.trait_.is_none() {
            let (paths, line) = (paths_in(&block.self_ty), block.impl_token.span.start().line);
            self.outline.inherent_impls.push(InherentImpl { module: self.module.clone(), paths, line });
        }
    }

    /// The body of a macro or of an attribute has no grammar, so this looks for what has the shape of a path or an
    /// `impl`. A `prefix` is what stands before the braces in `crate::{a, b}`.
    fn read_tokens(&mut self, prefix: &[String], tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            rest = match (token, after) {
                (TokenTree::Ident(word), [TokenTree::Group(_visibility), after @ ..]) if word == "pub" => after,
                // The `impl` of `-> impl Trait {` opens no block of methods.
                (arrow, [TokenTree::Ident(word), after @ ..]) if is_punct(arrow, '>') && word == "impl" => after,
                (TokenTree::Ident(word), _) if word == "impl" => {
                    self.read_impl_tokens(rest);
                    after
                }
                (TokenTree::Ident(word), _) => self.read_path_tokens(prefix, word, after),
                (TokenTree::Group(group), _) => {
                    self.read_tokens(&[], group.stream());
                    after
                }
                _ => after,
            };
        }
    }

    /// Gives the tokens after the path.
    fn read_path_tokens<'t>(&mut self, prefix: &[String], first: &Ident, mut rest: &'t [TokenTree]) -> &'t [TokenTree] {
        let mut path = [prefix, &[first.to_string()]].concat();
        while let Some([TokenTree::Ident(name), after @ ..]) = without_path_separator(rest) {
            path.push(name.to_string());
            rest = after;
        }
        if let Some([TokenTree::Group(branches), after @ ..]) = without_path_separator(rest) {
            self.read_tokens(&path, branches.stream());
            return after;
        }
        self.mention(path, line_of(first));
        rest
    }

    fn read_impl_tokens(&mut self, tokens: &[TokenTree]) {
        let heading = tokens.iter().take_while(|token| !is_braced(token));
        let mut empty_block: TokenStream = heading.filter(|token| !is_punct(token, '$')).cloned().collect();
        empty_block.extend("{}".parse::<TokenStream>());
        if let Ok(block) = syn::parse2(empty_block) {
            self.read_impl(&block);
        }
    }

    /// Some attributes take a path as a string, as in `#[serde(with = "crate::a")]`.
    fn read_quoted_paths(&mut self, tokens: TokenStream) {
        for token in tokens {
            if let TokenTree::Group(group) = token {
                self.read_quoted_paths(group.stream());
            } else if let TokenTree::Literal(literal) = token
                && let Lit::Str(text) = Lit::new(literal)
                && let Ok(path) = text.parse::<syn::Path>()
                && path.segments.len() > 1
            {
                self.mention(segments_of(&path), text.span().start().line);
            }
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        let was_under_cfg_test = self.is_under_cfg_test;
        self.is_under_cfg_test |= has_cfg_test(item);
        match item {
            Item::Struct(item) => self.bind(&item.ident, Meaning::Type),
            Item::Enum(item) => self.bind(&item.ident, Meaning::Type),
            Item::Union(item) => self.bind(&item.ident, Meaning::Type),
            Item::Trait(item) => self.bind(&item.ident, Meaning::Type),
            Item::Type(item) => self.bind(&item.ident, Meaning::Alias(paths_in(&item.ty))),
            Item::Use(item) => self.read_use(&[], &item.tree),
            Item::ExternCrate(item) => self.mention(vec![item.ident.to_string()], line_of(&item.ident)),
            Item::Impl(block) => self.read_impl(block),
            _ => {}
        }
        visit::visit_item(self, item);
        self.is_under_cfg_test = was_under_cfg_test;
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.bind(&item.ident, Meaning::Module);
        self.module.push(item.ident.to_string());
        if self.is_under_cfg_test {
            self.outline.test_modules.push(self.module.clone());
        }
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(segments_of(path), line_of(&path.segments[0].ident));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(&[], call.tokens.clone());
    }

    fn visit_meta_list(&mut self, list: &syn::MetaList) {
        self.visit_path(&list.path);
        self.read_tokens(&[], list.tokens.clone());
        self.read_quoted_paths(list.tokens.clone());
    }

    /// `pub(crate)` and `pub(super)` use nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}
