//! The types of a recording. The JDK lists those that a VM may write, and their ids differ between its updates.

use lanner_classfile::Reader;
use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use crate::base::{jdk, release};

const RESOURCE: &str = "/jdk.jfr/jdk/jfr/internal/types/metadata.bin";

pub struct Field {
    pub name: String,
    pub type_name: String,
    /// Whether the value stands in a constant pool, and the field holds its key.
    pub is_pooled: bool,
    pub is_array: bool,
}

pub struct Type {
    pub id: u64,
    pub fields: Vec<Field>,
}

impl Field {
    /// A field of an event.
    pub fn new(name: &str, type_name: &str) -> Field {
        let is_pooled = matches!(type_name, "java.lang.Thread" | "java.lang.Class" | "jdk.types.StackTrace");
        Field { name: name.into(), type_name: type_name.into(), is_pooled, is_array: false }
    }
}

/// `None` if this JDK has no such type.
pub fn find(name: &str) -> Option<&'static Type> {
    static TYPES: Lazy<FxHashMap<String, Type>> = Lazy::new(|| {
        let types = jdk().resource(RESOURCE).and_then(|bytes| read_types(&mut Reader::new(&bytes)).ok());
        types.unwrap_or_default()
    });
    TYPES.get(name)
}

fn read_types(input: &mut Reader) -> lanner_classfile::Result<FxHashMap<String, Type>> {
    (0..input.u32()?).map(|_| read_type(input)).collect()
}

fn read_type(input: &mut Reader) -> lanner_classfile::Result<(String, Type)> {
    let own_fields = (0..input.u32()?).map(|_| read_field(input)).collect::<Result<Vec<_>, _>>()?;
    let [name, _label, _description, _category] = texts(input)?;
    let [has_thread, has_stack_trace, has_duration] = switches(input)?;
    let [period] = texts(input)?;
    let [has_cutoff, _is_throttled] = switches(input)?;
    if release().recorded_types_have_levels {
        let [_levels] = texts(input)?;
    }
    let [_is_experimental] = switches(input)?;
    if release().recorded_types_may_be_internal {
        let [_is_internal] = switches(input)?;
    }
    let id = input.u64()?;
    let [is_event, _is_relation] = switches(input)?;
    let implied = [
        (true, "startTime", "long"),
        ((has_duration && period.is_empty()) || has_cutoff, "duration", "long"),
        (has_thread, "eventThread", "java.lang.Thread"),
        (has_stack_trace && period.is_empty(), "stackTrace", "jdk.types.StackTrace"),
    ];
    let implied = implied.into_iter().filter(|field| is_event && field.0).map(|field| Field::new(field.1, field.2));
    Ok((name, Type { id, fields: implied.chain(own_fields).collect() }))
}

fn read_field(input: &mut Reader) -> lanner_classfile::Result<Field> {
    let [name, type_name, _label, _description] = texts(input)?;
    let [is_pooled, is_array, _is_unsigned] = switches(input)?;
    let [_annotations, _transition, _relation] = texts(input)?;
    let [_is_experimental] = switches(input)?;
    Ok(Field { name, type_name, is_pooled, is_array })
}

fn texts<const N: usize>(input: &mut Reader) -> lanner_classfile::Result<[String; N]> {
    let mut texts = [const { String::new() }; N];
    for text in &mut texts {
        let length = input.u16()?;
        *text = String::from_utf8_lossy(input.bytes(length.into())?).into_owned();
    }
    Ok(texts)
}

fn switches<const N: usize>(input: &mut Reader) -> lanner_classfile::Result<[bool; N]> {
    let bytes = input.bytes(N)?;
    Ok(std::array::from_fn(|index| bytes[index] != 0))
}
