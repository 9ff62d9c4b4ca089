//! Shows on small crates that each rule can fail, and that it passes what it should.

use crate::outline::Outline;
use crate::rules::{self, Offence};

const ORDER: &[&str] = &["low", "middle", "high"];

const GOOD_CRATE: &[(&str, &str)] = &[
    ("lib.rs", "mod high; mod low; mod middle; pub use crate::high::run; pub struct Root; impl Root {}"),
    (
        "low/mod.rs",
        "//! It must\n//! not name [`crate::high`].
         mod pointer; pub use pointer::*; pub(crate) struct Plain; make_index!(pub(crate) Index);
         #[cfg(test)] mod tests { use super::*; }",
    ),
    ("low/pointer.rs", "pub struct Pointer<T>(T); impl<T> Pointer<T> {} impl super::Plain {} impl super::Index {}"),
    (
        "middle/mod.rs",
        "//! Must not run anything.
         pub use crate::low::{self, Plain, Pointer}; pub struct Class; pub type ClassRef = Pointer<Class>;
         impl ClassRef {} impl Pointer<Class> {} pub trait Named {} impl Named for Plain {}
         macro_rules! make { () => { fn plain() -> impl Named { $crate::low::Plain } } }",
    ),
    ("high.rs", "//! Runs.\nuse super::middle::*; pub fn run() { f(\"crate::Root\") } struct Plain; impl Plain {}"),
];

fn outlines(files: &[(&str, &str)]) -> Vec<Outline> {
    files.iter().map(|(file, text)| Outline::of_file(file, text)).collect()
}

fn good_crate_with(file: &str, text: &str) -> Vec<Outline> {
    let mut files = outlines(GOOD_CRATE);
    files.retain(|outline| outline.file != file);
    files.push(Outline::of_file(file, text));
    files
}

#[track_caller]
fn assert_offences(offences: Vec<Offence>, expected: &[&str]) {
    assert_eq!(offences.iter().map(Offence::to_string).collect::<Vec<_>>(), expected);
}

#[test]
fn a_good_crate_passes_every_rule() {
    let files = outlines(GOOD_CRATE);
    assert_offences(rules::upward_paths(&files, ORDER), &[]);
    assert_offences(rules::foreign_impls(&files, ORDER), &[]);
    assert_offences(rules::stray_files(&files, ORDER), &[]);
    assert_offences(rules::poor_headers(&files, ORDER, &["high"]), &[]);
    assert_offences(rules::paths_around_facade(&files), &[]);
    assert_offences(rules::widespread_unsafe(&files, 0), &[]);
}

#[test]
fn a_path_to_a_later_layer_is_found_wherever_it_stands() {
    for (text, path) in [
        ("use crate::high::run;", "crate::high::run"),
        ("use crate::{low::Plain, high::{self as h}};", "crate::high"),
        ("use crate::high::*;", "crate::high"),
        ("use super::super::high::run;", "super::super::high::run"),
        ("fn f() { crate::high::run() }", "crate::high::run"),
        ("fn f(_: Vec<crate::high::Plain>) {}", "crate::high::Plain"),
        ("fn f() { let crate::high::Plain = g(); }", "crate::high::Plain"),
        ("#[derive(crate::high::Derive)] struct S;", "crate::high::Derive"),
        ("#[serde(default = \"crate::high::run\")] struct S;", "crate::high::run"),
        ("crate::high::make!();", "crate::high::make"),
        ("fn f() { assert!(g([crate::high::run()])) }", "crate::high::run"),
        ("macro_rules! m { () => { $crate::high::run() } }", "crate::high::run"),
        ("m! { use crate::{low::Plain, high::run}; }", "crate::high::run"),
        ("#[cfg(test)] mod tests { use super::super::super::high::run; }", "super::super::super::high::run"),
    ] {
        let files = good_crate_with("middle/bad.rs", &format!("\n{text}"));
        let expected = format!("middle/bad.rs:2: `middle` names `{path}`, of `high`");
        assert_offences(rules::upward_paths(&files, ORDER), &[&expected]);
    }
}

#[test]
fn the_root_is_the_last_layer() {
    let files = good_crate_with("high.rs", "use crate::Root;\nuse super::*;\nuse crate as root;");
    let expected = [
        "high.rs:1: `high` names `crate::Root`, of the crate's root",
        "high.rs:2: `high` names `super`, of the crate's root",
        "high.rs:3: `high` names `crate`, of the crate's root",
    ];
    assert_offences(rules::upward_paths(&files, ORDER), &expected);
}

#[test]
fn an_impl_of_another_layers_type_is_found_under_any_name() {
    for (text, name, owner) in [
        ("impl crate::middle::Class {}", "crate::middle::Class", "middle"),
        ("use crate::middle::ClassRef; impl ClassRef {}", "ClassRef", "middle"),
        ("use crate::middle::{Class, Pointer}; impl Pointer<Class> {}", "Pointer", "middle"),
        ("use crate::middle::Named; impl dyn Named {}", "Named", "middle"),
        ("use crate::middle::Pointer; impl<T> Pointer<T> {}", "Pointer", "low"),
        ("use crate::middle::Plain as Renamed; impl Renamed {}", "Renamed", "low"),
        ("use crate::middle::*; impl low::Plain {}", "low::Plain", "low"),
        ("use crate::low::Index; impl Index {}", "Index", "low"),
        ("type Own = crate::low::Plain; impl Own {}", "Own", "low"),
        ("macro_rules! m { () => { impl $crate::low::Plain { $($method)* } } }", "crate::low::Plain", "low"),
    ] {
        let files = good_crate_with("high.rs", &format!("\n{text}"));
        let expected = format!("high.rs:2: an inherent impl of `{name}`, of `{owner}`");
        assert_offences(rules::foreign_impls(&files, ORDER), &[&expected]);
    }
}

#[test]
fn a_file_outside_the_layers_is_found() {
    let files = good_crate_with("misc/helpers.rs", "");
    assert_offences(rules::stray_files(&files, ORDER), &["misc/helpers.rs:1: `misc` is not a layer"]);
}

#[test]
fn a_missing_or_permissive_header_is_found() {
    let files = outlines(&[("low/mod.rs", "//! Does things."), ("high.rs", "// It must not.")]);
    let expected = [
        "low/mod.rs:1: the header does not say what the layer \"must not\" do",
        "middle/mod.rs:1: no such file",
        "high.rs:1: no header",
    ];
    assert_offences(rules::poor_headers(&files, ORDER, &["high"]), &expected);
}

#[test]
fn a_path_around_the_facade_is_found() {
    let root = "use lanner_vm::{compiler::Task, Meta};
        use lanner_vm as vm;
        fn f() { assert!(::lanner_vm::samples::class()) }
        #[cfg(test)] use lanner_vm::samples;
        #[cfg(test)] mod tests;";
    let files = outlines(&[("lib.rs", root), ("tests.rs", "use lanner_vm::{layout, samples::class};")]);
    let expected = [
        "lib.rs:1: `lanner_vm::Meta` is outside `lanner_vm::compiler`",
        "lib.rs:2: `lanner_vm` is outside `lanner_vm::compiler`",
        "lib.rs:3: `lanner_vm::samples::class` is outside `lanner_vm::compiler`",
        "tests.rs:1: `lanner_vm::layout` is outside `lanner_vm::compiler`",
    ];
    assert_offences(rules::paths_around_facade(&files), &expected);
}

#[test]
fn unsafe_is_counted_in_code_but_not_in_comments() {
    let files = outlines(&[
        ("a.rs", "\nunsafe fn f() { unsafe {} }"),
        ("b.rs", "m! { unsafe {} }"),
        ("c.rs", "/// Not unsafe.\nconst NAME: &str = \"unsafe\";"),
    ]);
    assert_offences(rules::widespread_unsafe(&files, 2), &[]);
    let expected = ["a.rs:2: `unsafe` is in more than 1 files", "b.rs:1: `unsafe` is in more than 1 files"];
    assert_offences(rules::widespread_unsafe(&files, 1), &expected);
}
