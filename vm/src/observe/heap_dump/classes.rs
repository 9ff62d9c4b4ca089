//! The classes of a heap dump. A class's id is that of its mirror.

use std::io;

use indexmap::IndexMap;
use lanner_classfile::Type;
use rustc_hash::FxBuildHasher;

use super::records::{Bytes, Entry, NO_TRACE, Record, Records, size_of_value};
use crate::heap;
use crate::model::{ClassRef, FieldRef, known};
use crate::object::RawRef;
use crate::thread::World;

pub struct DumpedClass<'n> {
    pub mirror: RawRef<'n>,
    /// Those of an instance: the class's own, then its superclass's, and so on.
    pub fields: Vec<FieldRef>,
    /// The bytes that their values take in the dump.
    pub values_size: u32,
}

pub struct Classes<'n>(IndexMap<ClassRef, DumpedClass<'n>, FxBuildHasher>);

struct Static {
    name: String,
    ty: Type,
    bits: u64,
}

/// The class that stands in the dump in place of this object. A primitive's mirror is an instance like any other.
pub fn class_in_place_of(object: RawRef) -> Option<ClassRef> {
    if object.class() != known().class {
        return None;
    }
    let class = object.mirrored_class().filter(|class| !class.is_primitive())?;
    (object.token().global(&class.mirror) == Some(object)).then_some(class)
}

impl<'n> Classes<'n> {
    pub fn find(world: &'n World) -> Classes<'n> {
        let describe = |mirror| {
            let class = class_in_place_of(mirror)?;
            let fields: Vec<_> = class.instance_fields().filter(|field| !field.is_injected).collect();
            let values_size = fields.iter().map(|field| size_of_value(field.ty) as u32).sum();
            Some((class, DumpedClass { mirror, fields, values_size }))
        };
        Classes(heap::objects(world).filter_map(describe).collect())
    }

    pub fn all(&self) -> impl Iterator<Item = (ClassRef, &DumpedClass<'n>)> {
        self.0.iter().map(|(&class, dumped)| (class, dumped))
    }

    pub fn get(&self, class: ClassRef) -> Option<&DumpedClass<'n>> {
        self.0.get(&class)
    }

    /// What frames call it by.
    pub fn serial_number(&self, class: ClassRef) -> u32 {
        self.0.get_index_of(&class).map_or(0, |index| index as u32 + 1)
    }

    pub fn write_names(&self, records: &mut Records) -> io::Result<()> {
        for (class, dumped) in self.all() {
            for field in dumped.own_fields(class) {
                records.text_id(field.name())?;
            }
            for field in dumped.statics(class) {
                records.text_id(&field.name)?;
            }
            let (serial_number, name) = (self.serial_number(class), records.text_id(class.name())?);
            records.add(
                Record::LoadClass,
                Bytes::default().u32(serial_number).id(dumped.mirror).u32(NO_TRACE).u64(name),
            )?;
        }
        Ok(())
    }

    pub fn write_dumps(&self, records: &mut Records) -> io::Result<()> {
        self.all().try_for_each(|(class, dumped)| self.write_dump(class, dumped, records))
    }

    fn write_dump(&self, class: ClassRef, dumped: &DumpedClass, records: &mut Records) -> io::Result<()> {
        let (mut members, constants) = (Bytes::default(), 0);
        let (statics, fields) = (dumped.statics(class), dumped.own_fields(class));
        members.u16(constants).u16(statics.len() as u16);
        for Static { name, ty, bits } in statics {
            members.u64(records.text_id(&name)?).ty(ty).value(ty, bits);
        }
        members.u16(fields.len() as u16);
        for field in fields {
            members.u64(records.text_id(field.name())?).ty(field.ty);
        }

        let superclass = class.superclass.and_then(|superclass| self.get(superclass)).map(|it| it.mirror);
        let entry = records.entry(Entry::Class)?.id(dumped.mirror).u32(NO_TRACE).id(superclass);
        for field in fields_with_places() {
            entry.id(dumped.in_mirror(field));
        }
        let reserved = 0;
        entry.u64(reserved).u64(reserved).u32(dumped.values_size).0.extend(members.0);
        Ok(())
    }
}

/// The fields of a mirror for which a class's entry has places, in their order.
fn fields_with_places() -> [FieldRef; 3] {
    [known().class_loader_field, known().class_signers, known().class_protection_domain]
}

impl<'n> DumpedClass<'n> {
    fn in_mirror(&self, field: FieldRef) -> Option<RawRef<'n>> {
        self.mirror.field(field)?.read().object()
    }

    fn own_fields(&self, class: ClassRef) -> &[FieldRef] {
        &self.fields[..self.fields.iter().take_while(|field| field.holder == class).count()]
    }

    /// What the mirror holds is among them, under names such as `<classValueMap>`, so that a reader finds the path to it.
    fn statics(&self, class: ClassRef) -> Vec<Static> {
        let declared = class.static_fields().filter_map(|field| {
            let bits = self.mirror.token().static_field(field)?.read().bits();
            Some(Static { name: field.name().into(), ty: field.ty, bits })
        });
        let of_mirror = known().class.instance_fields();
        let of_mirror = of_mirror.filter(|field| !field.is_injected && !fields_with_places().contains(field));
        let held = of_mirror.filter_map(|field| {
            Some(Static { bits: self.in_mirror(field)?.bits(), name: format!("<{}>", field.name()), ty: Type::Ref })
        });
        declared.chain(held).take(u16::MAX.into()).collect()
    }
}
