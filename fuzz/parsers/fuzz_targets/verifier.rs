//! No well-formed class makes the verifier panic, and the decoder and the analysis take all that it accepts.

#![no_main]

use lanner_bytecode::{Analysis, Bytecode, Kind};
use lanner_classfile::{ClassFile, Code, MemberRef, OldNames, Signature, Type, version};
use lanner_verifier::{Classes, LoadFailed};

/// Lets the most code through.
struct Agreeable;

impl Classes for Agreeable {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        Ok(class.ends_with("able"))
    }

    fn is_subclass(&mut self, _: &str, _: &str) -> Result<bool, LoadFailed> {
        Ok(true)
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef) -> Result<bool, LoadFailed> {
        Ok(member.name == "clone")
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = ClassFile::parse(bytes) else { return };
    if file.check_format(OldNames::AsInLaterVersions).is_err()
        || file.major_version < version::JAVA_6
        || lanner_verifier::verify(&file, file.pool.class_name(file.this_class).unwrap(), &mut Agreeable).is_err()
    {
        return;
    }
    let pool = &file.pool;
    for method in &file.methods {
        let Some(raw) = method.attributes.find(pool, "Code") else { continue };
        let code = Bytecode::decode(&Code::parse(raw, pool).unwrap(), pool).unwrap();
        let is_static = method.access.is_static() || pool.utf8(method.name) == Ok("<clinit>");
        let declared = Signature::parse(pool.utf8(method.descriptor).unwrap()).unwrap().parameters().map(Type::kind);
        let arguments: Vec<_> = (!is_static).then_some(Kind::Ref).into_iter().chain(declared).collect();
        Analysis::new(&code, &arguments).unwrap();
    }
});
