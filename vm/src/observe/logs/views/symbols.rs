//! Names for the addresses in compiled code.

use std::collections::BTreeMap;

use lanner_bytecode::{Instruction, Type};

use crate::base::{METADATA, ROOTS, metadata_used};
use crate::code::{Runtime, library};
use crate::model::{Body, Class, ClassRef, Link, MethodRef, known, primitive_array};
use crate::object::cards;
use crate::observe::logs::names::plain;

/// By start: the size and the name.
#[derive(Default)]
pub struct Symbols(BTreeMap<u64, (u64, String)>);

impl Symbols {
    /// What the method's own instructions refer to, and the `given` names.
    pub fn new(body: &Body, given: &[(usize, String)]) -> Symbols {
        let mut symbols = Symbols::default();
        Runtime::ALL.into_iter().for_each(|entry| symbols.add(entry.address() as u32, 1, format!("{entry:?}")));
        library::stubs_by_name().for_each(|(name, address)| symbols.add(address as u32, 1, name));
        symbols.add(cards::TABLE as u32, 1, "cards");
        // An access through `Unsafe` asks whether its object is a mirror.
        symbols.add_class(known().class);
        symbols.add_links(body);
        symbols.add(body.method.counters.address(), 16, "counters");
        if let Some(profile) = body.profile() {
            symbols.add(profile.counters.address(), 16, "profile counters");
            for pc in 0..body.code.instructions.len() as u32 {
                if let cells @ 1.. = profile.counts(pc).len() {
                    symbols.add(profile.cell_address(pc, 0), 8 * cells, format!("profile @ {}", body.code.bci(pc)));
                }
            }
        }
        for (address, name) in given {
            symbols.0.entry(*address as u64).or_insert_with(|| (1, plain(name)));
        }
        symbols
    }

    fn add(&mut self, address: u32, size: usize, name: impl std::fmt::Display) {
        self.0.insert(address.into(), (size as u64, plain(name)));
    }

    fn add_class(&mut self, class: ClassRef) {
        self.add(class.address(), size_of::<Class>(), format_args!("class {class}"));
        self.add(class.mirror_slot(), 1, format_args!("mirror {class}"));
    }

    fn add_method(&mut self, method: MethodRef) {
        self.add(method.address(), 1, format_args!("method {method}"));
        self.add_class(method.holder);
    }

    fn add_links(&mut self, body: &Body) {
        self.add_method(body.method);
        for (pc, &instruction) in (0..).zip(&body.code.instructions) {
            let bci = body.code.bci(pc);
            self.add(body.link_address(pc), 8, format_args!("link @ {bci}"));
            match (body.link(pc), instruction) {
                (Some(Link::Class(class)), _) => self.add_class(class),
                (Some(Link::Constant { address }), _) => self.add(address, 1, format_args!("constant @ {bci}")),
                (Some(Link::Field(field)), _) if field.access.is_static() => {
                    self.add(field.offset, 1, format_args!("static {field}"));
                    self.add_class(field.holder);
                }
                (Some(Link::Call { method, interface, appendix }), _) => {
                    self.add_method(method);
                    interface.into_iter().for_each(|interface| self.add_class(interface));
                    appendix.into_iter().for_each(|slot| self.add(slot, 1, format_args!("appendix @ {bci}")));
                }
                (_, Instruction::NewArray(element)) => self.add_class(primitive_array(element)),
                (_, Instruction::ArrayStore(Type::Byte)) => self.add_class(primitive_array(Type::Boolean)),
                _ => {}
            }
        }
    }

    pub fn name(&self, address: u64) -> Option<String> {
        match self.0.range(..=address).next_back() {
            Some((&start, (_, name))) if start == address => Some(format!("<{name}>")),
            Some((&start, (size, name))) if address - start < *size => Some(format!("<{name}>+{:#x}", address - start)),
            _ => None,
        }
    }

    /// For a memory operand that has no name: the region, if it is one whose addresses vary.
    pub fn region(address: u64) -> Option<&'static str> {
        match address as usize {
            it if (METADATA.start..METADATA.start + metadata_used()).contains(&it) => Some("<metadata>"),
            it if ROOTS.contains(&it) => Some("<root>"),
            _ => None,
        }
    }
}
