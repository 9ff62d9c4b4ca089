//! The class model, on sketched classes.

use fastrand::Rng;
use lanner_classfile::{Access, Type};
use rustc_hash::FxHashMap;

use super::class::ClassRef;
use super::lookup::lookup_field;
use super::method::{Failure, MethodRef};
use super::method_tables;
use super::method_tables::method_at;
use super::sketch::Sketch;
use crate::base::{HEADER_SIZE, ROOTS, stored_size};

const SEEDS: std::ops::Range<u64> = 0..20;
const ABSTRACT: u16 = Access::PUBLIC | Access::ABSTRACT;
const RETURN: &[u8] = &[0xB1];

fn with_method(sketch: Sketch, access: u16, name: &str) -> Sketch {
    sketch.method(access, name, "()V", [0, 1], RETURN)
}

fn method(class: ClassRef, name: &str) -> MethodRef {
    class.declared_method(name, "()V").unwrap()
}

/// Interfaces, then classes. Most classes extend the one before, so the hierarchy outgrows the display.
fn random_hierarchy(dice: &mut Rng, mut add_members: impl FnMut(&mut Rng, Sketch) -> Sketch) -> Vec<ClassRef> {
    let (mut interfaces, mut classes) = (Vec::new(), vec![Sketch::object()]);
    let implementing = |dice: &mut Rng, sketch, interfaces: &[ClassRef]| {
        interfaces.iter().copied().filter(|_| dice.u8(..6) == 0).fold(sketch, Sketch::implements)
    };
    for index in 0..12 {
        let interface = implementing(dice, Sketch::interface(&format!("I{index}")), &interfaces).define();
        interfaces.push(interface);
    }
    for index in 0..24 {
        let superclass = classes[if dice.u8(..8) == 0 { dice.usize(..classes.len()) } else { classes.len() - 1 }];
        let sketch = implementing(dice, Sketch::class(&format!("C{index}")).extends(superclass), &interfaces);
        classes.push(add_members(dice, sketch).define());
    }
    [interfaces, classes].concat()
}

fn reaches(class: ClassRef, supertype: ClassRef, known: &mut FxHashMap<ClassRef, bool>) -> bool {
    if let Some(&answer) = known.get(&class) {
        return answer;
    }
    let answer = class == supertype || class.parents().any(|parent| reaches(parent, supertype, known));
    known.insert(class, answer);
    answer
}

#[test]
fn the_subtype_test_agrees_with_a_walk_of_the_hierarchy() {
    let mut has_met_secondary_class = false;
    for seed in SEEDS {
        let all = random_hierarchy(&mut Rng::with_seed(seed), |_, sketch| sketch);
        for &supertype in &all {
            has_met_secondary_class |= !supertype.is_interface() && supertype.display_offset().is_none();
            let mut known = FxHashMap::default();
            for &class in &all {
                let expected = reaches(class, supertype, &mut known);
                assert_eq!(class.is_subtype_of(supertype), expected, "seed {seed}: {class} and {supertype}");
            }
        }
    }
    assert!(has_met_secondary_class);
}

#[test]
fn arrays_are_covariant() {
    let all = random_hierarchy(&mut Rng::with_seed(1), |_, sketch| sketch);
    for (&class, &other) in all.iter().flat_map(|class| all.iter().map(move |other| (class, other))) {
        let (array, other_array) = (Sketch::array_of(class), Sketch::array_of(other));
        assert_eq!(array.is_subtype_of(other_array), class.is_subtype_of(other), "{array} and {other_array}");
        assert_eq!(array.is_subtype_of(other), other == Sketch::object(), "{array} and {other}");
    }
    let (ints, objects) = (Sketch::primitive_array(Type::Int), Sketch::array_of(Sketch::object()));
    assert!(!ints.is_subtype_of(objects) && Sketch::array_of(ints).is_subtype_of(objects));
}

#[test]
fn fields_are_aligned_and_apart_and_the_collector_knows_each_reference() {
    const DESCRIPTORS: [&str; 9] = ["Z", "B", "C", "S", "I", "J", "F", "D", "[I"];
    let add_fields = |dice: &mut Rng, sketch| {
        (0..dice.usize(..5)).fold(sketch, |sketch: Sketch, index| {
            let access = if dice.u8(..5) == 0 { Access::STATIC } else { 0 };
            sketch.field(access, &format!("f{index}"), DESCRIPTORS[dice.usize(..DESCRIPTORS.len())])
        })
    };
    for seed in SEEDS {
        for class in random_hierarchy(&mut Rng::with_seed(seed), add_fields) {
            let mut fields: Vec<_> = class.instance_fields().collect();
            fields.sort_by_key(|field| field.offset);
            let mut end = HEADER_SIZE as u32;
            for field in &fields {
                assert!(
                    field.offset >= end && field.offset.is_multiple_of(stored_size(field.ty) as u32),
                    "seed {seed}: {field}"
                );
                end = field.offset + stored_size(field.ty) as u32;
            }
            assert_eq!(class.instance_size, end.next_multiple_of(8), "seed {seed}: {class}");
            let references: Vec<_> =
                fields.iter().filter(|field| field.ty == Type::Ref).map(|field| field.offset).collect();
            let mut listed = class.reference_offsets.to_vec();
            listed.sort_unstable();
            assert_eq!(listed, references, "seed {seed}: {class}");
            for field in class.static_fields() {
                assert_eq!(ROOTS.contains(&(field.offset as usize)), field.ty == Type::Ref, "seed {seed}: {field}");
            }
        }
    }
}

#[test]
fn a_virtual_call_selects_the_lowest_override() {
    let add_methods = |dice: &mut Rng, sketch| {
        ["a", "b", "c"]
            .into_iter()
            .filter(|_| dice.u8(..3) == 0)
            .fold(sketch, |it, name| with_method(it, Access::PUBLIC, name))
    };
    for seed in SEEDS {
        for class in random_hierarchy(&mut Rng::with_seed(seed), add_methods) {
            for resolved in class.ancestry().flat_map(|holder| holder.declared_methods()) {
                let lowest = class.ancestry().find_map(|holder| holder.declared_method(resolved.name(), "()V"));
                assert_eq!(class.select(resolved), lowest, "seed {seed}: {resolved} on {class}");
            }
        }
    }
}

#[test]
fn a_package_private_method_is_overridden_only_from_its_package() {
    let base = with_method(Sketch::class("p/Base"), 0, "run").define();
    let outsider = with_method(Sketch::class("q/Outsider").extends(base), Access::PUBLIC, "run").define();
    let insider = with_method(Sketch::class("p/Insider").extends(outsider), Access::PUBLIC, "run").define();
    assert_eq!(outsider.select(method(base, "run")), Some(method(base, "run")));
    assert_eq!(insider.select(method(base, "run")), Some(method(insider, "run")));
    assert_eq!(insider.select(method(outsider, "run")), Some(method(insider, "run")));
}

#[test]
fn an_interface_call_selects_the_class_then_the_most_specific_default() {
    let top = Sketch::interface("Top").method_without_code(ABSTRACT, "run", "()V").define();
    let with_default =
        |name, parent| with_method(Sketch::interface(name).implements(parent), Access::PUBLIC, "run").define();
    let (left, right) = (with_default("Left", top), with_default("Right", top));
    let lower = with_default("Lower", left);
    let selected = |sketch: Sketch| sketch.define().select(method(top, "run"));
    assert_eq!(selected(Sketch::class("A").implements(left).implements(lower)), Some(method(lower, "run")));
    let own = with_method(Sketch::class("B").implements(left).implements(right), Access::PUBLIC, "run").define();
    assert_eq!(own.select(method(top, "run")), Some(method(own, "run")));
    assert_eq!(selected(Sketch::class("Stranger")), None);

    let conflict = selected(Sketch::class("C").implements(left).implements(right)).unwrap();
    let Some(Failure::NoImplementation(_, Some((_, message)))) = conflict.failure.as_deref() else {
        panic!("{conflict} can be called")
    };
    assert_eq!(message, "Conflicting default methods: Left.run Right.run");
}

#[test]
fn a_field_is_looked_up_in_the_interfaces_before_the_superclass() {
    let constant = Access::PUBLIC | Access::STATIC | Access::FINAL;
    let interface = Sketch::interface("Limits").field(constant, "size", "I").define();
    let base = Sketch::class("Base").field(0, "size", "I").field(0, "size", "J").define();
    let class = Sketch::class("Both").extends(base).implements(interface).define();
    let holder = |descriptor| lookup_field(class, "size", descriptor).map(|field| field.holder);
    assert_eq!([holder("I"), holder("J"), holder("D")], [Some(interface), Some(base), None]);
}

#[test]
fn only_the_address_of_a_method_finds_one() {
    let class = with_method(with_method(Sketch::class("Two"), 0, "a"), 0, "b").define();
    method_tables::register(class);
    let second = method(class, "b");
    assert_eq!(method_at(second.address()), Some(second));
    assert_eq!(method_at(second.address() + 8), None);
    assert_eq!(method_at(class.address()), None);
}
