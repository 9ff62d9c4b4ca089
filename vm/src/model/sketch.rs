//! Classes made from a few lines of Rust, for tests that boot no JDK. They have no mirrors, and never run.

use std::sync::Once;

use lanner_classfile::{Access, ClassFile, Type, version};
use lanner_flags::Flags;
use once_cell::sync::Lazy;

use super::body::Body;
use super::class::ClassRef;
use super::derive::{Origin, derive_array, derive_class};
use super::loader::{Loader, LoaderRef};
use super::primitives::all_primitives;
use crate::base::{Arena, reserve_metadata, reserve_roots, set_flags};

/// The heap and the code cache are small enough to fill quickly.
const OPTIONS: [&str; 3] = ["MaxHeapSize=16m", "ReservedCodeCacheSize=4m", "+VerifyAfterGC"];

/// Does what the launcher and the boot would, as far as classes need it. Any test may call it at any time.
pub fn prepare_for_sketches() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let mut flags = Flags::default();
        OPTIONS.iter().for_each(|option| flags.set(option).expect("the flag exists"));
        flags.finish(2).expect("the flags agree");
        flags.size_heap(lanner_host::limits::memory(), usize::MAX);
        set_flags(flags).expect("no VM runs in a test");
        reserve_metadata().and_then(|_| reserve_roots()).expect("the addresses are free");
    });
}

struct MemberSketch {
    access: u16,
    name: String,
    descriptor: String,
    /// The content of its `Code` attribute.
    code: Option<Vec<u8>>,
}

/// A class in the making. Names are in internal form, and each `access` is a sum of `Access`'s constants.
pub struct Sketch {
    name: String,
    access: u16,
    superclass: Option<ClassRef>,
    interfaces: Vec<ClassRef>,
    fields: Vec<MemberSketch>,
    methods: Vec<MemberSketch>,
    loader: LoaderRef,
    arena: &'static Arena,
}

impl Sketch {
    /// A public subclass of `Object`.
    pub fn class(name: &str) -> Sketch {
        static LOADER: Lazy<LoaderRef> = Lazy::new(|| Loader::new(Arena::permanent(), None, None));
        let superclass = Some(Sketch::object());
        Sketch { superclass, loader: *LOADER, ..Sketch::root(name) }
    }

    pub fn interface(name: &str) -> Sketch {
        Sketch::class(name).access(Access::PUBLIC | Access::INTERFACE | Access::ABSTRACT)
    }

    /// `java.lang.Object`, with no members.
    pub fn object() -> ClassRef {
        static OBJECT: Lazy<ClassRef> = Lazy::new(|| Sketch::root("java/lang/Object").define());
        *OBJECT
    }

    fn root(name: &str) -> Sketch {
        prepare_for_sketches();
        let (interfaces, fields, methods) = Default::default();
        let (loader, arena) = (Loader::boot(), Arena::permanent());
        Sketch {
            name: name.into(),
            access: Access::PUBLIC,
            superclass: None,
            interfaces,
            fields,
            methods,
            loader,
            arena,
        }
    }

    /// The class of arrays of `component`.
    pub fn array_of(component: ClassRef) -> ClassRef {
        static ROOTS: Lazy<[ClassRef; 3]> = Lazy::new(|| {
            let [cloneable, serializable] =
                ["java/lang/Cloneable", "java/io/Serializable"].map(|name| Sketch::interface(name).define());
            [Sketch::object(), cloneable, serializable]
        });
        *component.array_class.get_or_init(|| {
            let covariant: Vec<_> = component_parents(component, *ROOTS).into_iter().map(Sketch::array_of).collect();
            derive_array(component, if covariant.is_empty() { &*ROOTS } else { &covariant }, *ROOTS)
        })
    }

    pub fn primitive_array(element: Type) -> ClassRef {
        prepare_for_sketches();
        Sketch::array_of(all_primitives()[element as usize])
    }

    pub fn access(self, access: u16) -> Sketch {
        Sketch { access, ..self }
    }

    pub fn extends(self, superclass: ClassRef) -> Sketch {
        Sketch { superclass: Some(superclass), ..self }
    }

    pub fn implements(mut self, interface: ClassRef) -> Sketch {
        self.interfaces.push(interface);
        self
    }

    pub fn field(mut self, access: u16, name: &str, descriptor: &str) -> Sketch {
        self.fields.push(MemberSketch { access, name: name.into(), descriptor: descriptor.into(), code: None });
        self
    }

    /// An abstract or a native method.
    pub fn method_without_code(mut self, access: u16, name: &str, descriptor: &str) -> Sketch {
        self.methods.push(MemberSketch { access, name: name.into(), descriptor: descriptor.into(), code: None });
        self
    }

    /// The bytecode cannot use the constant pool, and has no handlers.
    pub fn method(
        mut self,
        access: u16,
        name: &str,
        descriptor: &str,
        [max_stack, max_locals]: [u16; 2],
        bytecode: &[u8],
    ) -> Sketch {
        let length = (bytecode.len() as u32).to_be_bytes();
        let code = [&max_stack.to_be_bytes()[..], &max_locals.to_be_bytes(), &length, bytecode, &[0; 4]].concat();
        self.methods.push(MemberSketch { access, name: name.into(), descriptor: descriptor.into(), code: Some(code) });
        self
    }

    /// As one of the class library's.
    #[cfg(test)]
    pub fn in_boot_loader(self) -> Sketch {
        Sketch { loader: Loader::boot(), ..self }
    }

    /// Each method that has bytecode gets its body. Panics if anything is malformed.
    pub fn define(self) -> ClassRef {
        let bytes = self.arena.keep::<[u8]>(self.class_file());
        let file = &self.arena.slice([ClassFile::parse(bytes).expect("a class file")].into_iter())[0];
        let parents: Vec<_> = self.superclass.into_iter().chain(self.interfaces).collect();
        let origin = Origin {
            loader: self.loader,
            arena: self.arena,
            hidden_name: None,
            nest_host: None,
            gives_hints: false,
            stands_in_for: None,
        };
        let class = derive_class((file, bytes), self.arena.keep::<str>(self.name), &parents, origin)
            .expect("well-formed members");
        for method in class.declared_methods().filter(|method| method.bytecode_size > 0) {
            Body::prepare(method).expect("well-formed bytecode");
        }
        class
    }

    /// It names no supertypes, since `derive_class` is given those.
    fn class_file(&self) -> Vec<u8> {
        let mut pool = PoolWriter::default();
        let mut rest = Vec::new();
        put(&mut rest, &[self.access, 0, 0, 0]);
        for members in [&self.fields, &self.methods] {
            put(&mut rest, &[members.len() as u16]);
            for member in members {
                put(
                    &mut rest,
                    &[
                        member.access,
                        pool.text(&member.name),
                        pool.text(&member.descriptor),
                        member.code.is_some().into(),
                    ],
                );
                if let Some(code) = &member.code {
                    put(&mut rest, &[pool.text("Code"), (code.len() >> 16) as u16, code.len() as u16]);
                    rest.extend(code);
                }
            }
        }
        put(&mut rest, &[0]);
        let mut file = Vec::new();
        put(&mut file, &[0xCAFE, 0xBABE, 0, version::JAVA_7 + 1, pool.count + 1]);
        [file, pool.bytes, rest].concat()
    }
}

/// The classes whose arrays are the direct supertypes of an array of `class`.
fn component_parents(class: ClassRef, roots_of_arrays: [ClassRef; 3]) -> Vec<ClassRef> {
    let Some(component) = class.component else { return class.parents().collect() };
    let covariant: Vec<_> = component_parents(component, roots_of_arrays).into_iter().map(Sketch::array_of).collect();
    if covariant.is_empty() { roots_of_arrays.into() } else { covariant }
}

fn put(bytes: &mut Vec<u8>, numbers: &[u16]) {
    bytes.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
}

#[derive(Default)]
struct PoolWriter {
    count: u16,
    bytes: Vec<u8>,
}

impl PoolWriter {
    /// Adds ASCII text, and gives its index.
    fn text(&mut self, text: &str) -> u16 {
        const UTF8_TAG: u8 = 1;
        self.bytes.push(UTF8_TAG);
        put(&mut self.bytes, &[text.len() as u16]);
        self.bytes.extend(text.as_bytes());
        self.count += 1;
        self.count
    }
}
