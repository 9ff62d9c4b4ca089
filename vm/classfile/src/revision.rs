//! Compares two files of one class: what a redefinition may not change, and which methods it has left alone.

use std::collections::BTreeMap;

use crate::{Access, ClassFile, Constant, Member, Reader};

type NameAndType<'a> = (&'a str, &'a str);
/// Of a record, with its generic signature.
type Component<'a> = (NameAndType<'a>, Option<&'a str>);

impl Constant<'_> {
    /// Unlike `==`, it tells 0.0 from -0.0, and a NaN is itself.
    pub fn is_same(self, other: Constant) -> bool {
        match (self, other) {
            (Constant::Float(left), Constant::Float(right)) => left.to_bits() == right.to_bits(),
            (Constant::Double(left), Constant::Double(right)) => left.to_bits() == right.to_bits(),
            _ => self == other,
        }
    }
}

impl<'a> ClassFile<'a> {
    /// Whether each index that both files have means the same in both. Tools that rewrite a class usually only append.
    pub fn numbers_constants_as(&self, other: &ClassFile) -> bool {
        let [own, others] =
            [self, other].map(|file| file.attribute("BootstrapMethods").and_then(|it| it.get(2..)).unwrap_or_default());
        self.major_version == other.major_version
            && (own.starts_with(others) || others.starts_with(own))
            && self.pool.entries().zip(other.pool.entries()).all(|(own, others)| own.is_same(others))
    }

    fn name_and_type(&self, member: &Member) -> NameAndType<'_> {
        let text = |index| self.pool.utf8(index).unwrap_or_default();
        (text(member.name), text(member.descriptor))
    }

    pub fn method(&self, name: &str, descriptor: &str) -> Option<&Member<'a>> {
        self.methods.iter().find(|method| self.name_and_type(method) == (name, descriptor))
    }

    fn class_names(&self, indices: impl IntoIterator<Item = u16>) -> Vec<&str> {
        indices.into_iter().map(|index| self.pool.class_name(index).unwrap_or_default()).collect()
    }

    fn supertypes(&self) -> Vec<&str> {
        self.class_names(self.interfaces.iter().copied().chain([self.super_class]))
    }

    /// Its nest, its permitted subclasses, and its components if it is a record.
    fn relatives(&self) -> ([Vec<&str>; 3], Option<Vec<Component<'_>>>) {
        let host = self.attribute("NestHost").and_then(|content| Reader::new(content).u16().ok());
        let [members, subclasses] = ["NestMembers", "PermittedSubclasses"].map(|attribute| {
            let mut names = self.class_names(self.list(attribute, Reader::u16).unwrap_or_default());
            names.sort_unstable();
            names
        });
        let signature = |it: &Member| self.pool.utf8(it.attributes.index(&self.pool, "Signature")?).ok();
        let components = self.attribute("Record").and_then(|_| self.record_components().ok());
        let components =
            components.map(|all| Vec::from_iter(all.iter().map(|it| (self.name_and_type(it), signature(it)))));
        ([self.class_names(host), members, subclasses], components)
    }

    fn schema(&self) -> Vec<(NameAndType<'_>, u16)> {
        self.fields.iter().map(|field| (self.name_and_type(field), field.access.0)).collect()
    }

    /// An agent may wrap a native method in one that is not.
    fn method_modifiers(&self) -> BTreeMap<NameAndType<'_>, u16> {
        self.methods.iter().map(|method| (self.name_and_type(method), method.access.0 & !Access::NATIVE)).collect()
    }

    /// What a redefinition by `new` would attempt that none may, in HotSpot's words.
    pub fn forbidden_change(&self, new: &ClassFile, may_add_and_delete: bool) -> Option<&'static str> {
        let (old_methods, new_methods) = (self.method_modifiers(), new.method_modifiers());
        // No dispatch table has such a method.
        let may_be_missing =
            |access: Access| may_add_and_delete && access.is_private() && (access.is_static() || access.is_final());
        let lacks_any = |methods: &BTreeMap<_, _>, of: &BTreeMap<_, u16>| {
            of.iter().any(|(key, &access)| !methods.contains_key(key) && !may_be_missing(Access(access)))
        };
        let is_modified = |(key, access)| new_methods.get(key).is_some_and(|new| new != access);
        Some(match () {
            () if self.supertypes() != new.supertypes() => "change superclass or interfaces",
            () if self.access.0 != new.access.0 => "change the class modifiers",
            () if self.relatives() != new.relatives() => {
                "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute"
            }
            () if self.schema() != new.schema() => "change the schema (add/remove fields)",
            () if lacks_any(&old_methods, &new_methods) => "add a method",
            () if lacks_any(&new_methods, &old_methods) => "delete a method",
            () if old_methods.iter().any(is_modified) => "change method modifiers",
            () => return None,
        })
    }
}
