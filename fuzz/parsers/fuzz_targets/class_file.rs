//! No bytes make the reader or the format check panic, and what passes can be read with no further error.

#![no_main]

use lanner_classfile::{ClassFile, Code, OldNames, Signature};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = ClassFile::parse(bytes) else { return };
    _ = file.check_format(OldNames::MustBeIdentifiers);
    if file.check_format(OldNames::AsInLaterVersions).is_err() {
        return;
    }
    let pool = &file.pool;
    pool.class_name(file.this_class).unwrap();
    // These are read on demand, and may fail then.
    _ = (file.inner_classes(), file.bootstrap_methods(), file.record_components());
    for member in file.fields.iter().chain(&file.methods) {
        pool.utf8(member.name).unwrap();
        member.attributes.annotations(pool).for_each(drop);
    }
    for method in &file.methods {
        Signature::parse(pool.utf8(method.descriptor).unwrap()).unwrap();
        if let Some(code) = method.attributes.find(pool, "Code") {
            Code::parse(code, pool).unwrap().line_at(pool, 1);
        }
    }
});
