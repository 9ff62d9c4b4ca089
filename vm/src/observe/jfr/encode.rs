//! Turns values into a recording's bytes, and gathers the constants that they refer to.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use lanner_classfile::text;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::datum::Datum;
use super::schema::Field;
use super::{datum, schema};

const NULL_STRING: u8 = 0;
const STRING_OF_CHARS: u8 = 4;
/// `RecordedThread.getId` gives a thread's key, and programs take that for its Java id. No id is as large as this.
const OTHER_THREAD_KEYS: u64 = 1 << 48;

/// Seven bits a byte, lowest first. A ninth byte has eight.
pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    for _ in 0..8 {
        if number < 0x80 {
            break;
        }
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// A record is its size, its type and its content. The size counts itself, so it is padded to a known width.
pub fn framed(type_id: u64, content: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut record = vec![0; 5];
    put_number(&mut record, type_id);
    content(&mut record);
    let width = if record.len() < 0x80 {
        1
    } else if record.len() < 1 << 28 {
        4
    } else {
        5
    };
    record.drain(width..5);
    let size = record.len();
    for (index, byte) in record[..width].iter_mut().enumerate() {
        *byte = (size >> (7 * index)) as u8 & 0x7F | if index + 1 < width { 0x80 } else { 0 };
    }
    record
}

/// The constants of one chunk. It keeps bytes and no metadata, which may be unloaded.
#[derive(Default)]
pub struct Pools {
    /// A reader takes a key that it met in an earlier chunk for the same value, so only a thread's is given twice.
    last_key: u64,
    by_content: FxHashMap<(u64, Vec<u8>), u64>,
    /// Methods and classes, by address. Another may get the address later, so the names are hashed too.
    by_identity: FxHashMap<(u32, u64), u64>,
    /// The Java ids that are keys in this chunk.
    thread_ids: FxHashSet<u64>,
    /// For each type: the count and the bytes of the constants that are not in the file yet.
    unwritten: BTreeMap<u64, (u64, Vec<u8>)>,
}

impl Pools {
    pub fn forget(&mut self) {
        *self = Pools { last_key: self.last_key, ..Pools::default() };
    }

    pub fn put_unwritten(&mut self, out: &mut Vec<u8>) {
        put_number(out, self.unwritten.len() as u64);
        for (type_id, (count, constants)) in std::mem::take(&mut self.unwritten) {
            put_number(out, type_id);
            put_number(out, count);
            out.extend(constants);
        }
    }

    pub fn put_fields(&mut self, out: &mut Vec<u8>, fields: &[Field], values: &[(&str, Datum)]) {
        for field in fields {
            let value = values.iter().find(|(name, _)| *name == field.name);
            self.put_field(out, field, value.map_or(&Datum::Null, |(_, value)| value));
        }
    }

    fn put_field(&mut self, out: &mut Vec<u8>, field: &Field, value: &Datum) {
        let items = match value {
            _ if !field.is_array => std::slice::from_ref(value),
            Datum::List(items) => items,
            _ => &[],
        };
        if field.is_array {
            put_number(out, items.len() as u64);
        }
        for item in items {
            if field.is_pooled {
                put_number(out, self.key(&field.type_name, item));
            } else {
                self.put_value(out, &field.type_name, item);
            }
        }
    }

    fn put_value(&mut self, out: &mut Vec<u8>, type_name: &str, value: &Datum) {
        let integer = if let Datum::Integer(integer) = *value { integer } else { 0 };
        let real = if let Datum::Real(real) = *value { real } else { 0.0 };
        match (type_name, value) {
            ("boolean" | "byte", _) => out.push(integer as u8),
            ("short" | "char", _) => put_number(out, (integer as u16).into()),
            ("int", _) => put_number(out, (integer as u32).into()),
            ("long", _) => put_number(out, integer as u64),
            ("float", _) => out.extend((real as f32).to_be_bytes()),
            ("double", _) => out.extend(real.to_be_bytes()),
            ("java.lang.String", Datum::Text(text)) => {
                let units = text::to_utf16(text);
                out.push(STRING_OF_CHARS);
                put_number(out, units.len() as u64);
                units.into_iter().for_each(|unit| put_number(out, unit.into()));
            }
            ("java.lang.String", _) => out.push(NULL_STRING),
            _ => {
                let fields = schema::find(type_name).map_or(&[][..], |ty| &ty.fields);
                match *value {
                    Datum::Record(ref values) | Datum::Thread(_, ref values) => self.put_fields(out, fields, values),
                    Datum::Method(method) => self.put_fields(out, fields, &datum::describe_method(method)),
                    Datum::Class(class) => self.put_fields(out, fields, &datum::describe_class(class)),
                    // A type of one field, such as a symbol, stands for that field.
                    _ => fields.iter().for_each(|field| self.put_field(out, field, value)),
                }
            }
        }
    }

    /// 0 is null.
    fn key(&mut self, type_name: &str, value: &Datum) -> u64 {
        let identity = match value {
            Datum::Null => return 0,
            Datum::Method(it) => {
                Some((it.address(), FxBuildHasher.hash_one((it.holder.name(), it.name(), it.descriptor()))))
            }
            Datum::Class(it) => Some((it.address(), FxBuildHasher.hash_one(it.name()))),
            _ => None,
        };
        if let Some(&key) = identity.and_then(|identity| self.by_identity.get(&identity)) {
            return key;
        }
        let Some(type_id) = schema::find(type_name).map(|ty| ty.id) else { return 0 };
        let mut content = Vec::new();
        self.put_value(&mut content, type_name, value);
        let key = *self.by_content.entry((type_id, content)).or_insert_with_key(|(_, content)| {
            self.last_key += 1;
            let key = match *value {
                Datum::Thread(id, _) if self.thread_ids.insert(id) => id,
                _ if type_name == "java.lang.Thread" => OTHER_THREAD_KEYS + self.last_key,
                _ => self.last_key,
            };
            let (count, constants) = self.unwritten.entry(type_id).or_default();
            *count += 1;
            put_number(constants, key);
            constants.extend(content);
            key
        });
        self.by_identity.extend(identity.map(|identity| (identity, key)));
        key
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_take_at_most_nine_bytes() {
        for (number, expected) in [(0x7F, &[0x7F][..]), (0x80, &[0x80, 1]), (u64::MAX, &[0xFF; 9])] {
            let mut out = Vec::new();
            put_number(&mut out, number);
            assert_eq!(out, expected);
        }
    }

    #[test]
    fn a_size_counts_itself() {
        assert_eq!(framed(7, |out| out.push(9)), [3, 7, 9]);
        assert_eq!(framed(7, |out| out.extend([0; 200]))[..5], [0x80 | 77, 0x81, 0x80, 0, 7]);
    }
}
