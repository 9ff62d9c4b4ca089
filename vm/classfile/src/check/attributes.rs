//! The attributes of classes, fields, methods and record components. Unknown ones are ignored, and so are known
//! ones in a file older than they are.

use super::{Checker, first_repeat, require};
use crate::class_file::fixed_length;
use crate::version::{self, JAVA_5};
use crate::{Attributes, Constant, FormatError, Member, Reader, Result, Type};

const ANNOTATIONS: [&str; 4] = [
    "RuntimeVisibleAnnotations",
    "RuntimeInvisibleAnnotations",
    "RuntimeVisibleTypeAnnotations",
    "RuntimeInvisibleTypeAnnotations",
];
const METHOD_ANNOTATIONS: [&str; 3] =
    ["RuntimeVisibleParameterAnnotations", "RuntimeInvisibleParameterAnnotations", "AnnotationDefault"];

/// Reads an attribute's content, which must be used up exactly.
pub(super) fn read_all<'a, T>(
    name: &str,
    content: &'a [u8],
    read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
) -> Result<T> {
    if fixed_length(name).is_some_and(|fixed| fixed != content.len()) {
        return FormatError::wrong_length(name, content.len());
    }
    let mut input = Reader::new(content);
    match read(&mut input) {
        Ok(value) if input.remaining() == 0 => Ok(value),
        // HotSpot reads on past the end of this one.
        Err(FormatError::Truncated) if name == "Record" => Err(FormatError::Truncated),
        Ok(_) | Err(FormatError::Truncated) => FormatError::wrong_length(name, content.len()),
        Err(error) => Err(error),
    }
}

impl<'f> Checker<'f> {
    /// The content of an attribute that may appear once. `owner` ends the message, as in ` for field`.
    pub(super) fn single(&self, attributes: Attributes<'f>, name: &str, owner: &str) -> Result<Option<&'f [u8]>> {
        let is_known = || self.version >= version::of_attribute(name);
        let mut found = attributes.iter(self.pool).filter(|it| it.0 == name && is_known()).map(|it| it.1);
        let first = found.next();
        require!(found.next().is_none(), "Multiple {name} attributes{owner}");
        Ok(first)
    }

    fn read_single<T>(
        &self,
        attributes: Attributes<'f>,
        name: &str,
        read: impl FnOnce(&mut Reader<'f>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.single(attributes, name, "")?.map(|content| read_all(name, content, read)).transpose()
    }

    /// `role` names the index in the message.
    fn class_index(&self, index: u16, role: &str) -> Result<()> {
        require!(self.pool.class_name(index).is_ok(), "{role} {index} has bad constant type");
        Ok(())
    }

    fn read_text(&self, input: &mut Reader, attribute: &str) -> Result<()> {
        let index = input.u16()?;
        require!(self.pool.utf8(index).is_ok(), "Invalid {attribute} attribute at constant pool index {index}");
        Ok(())
    }

    /// Annotations are parsed, and refused, only by reflection.
    fn signature_and_annotations(&self, attributes: Attributes<'f>, owner: &str) -> Result<()> {
        if let Some(content) = self.single(attributes, "Signature", owner)? {
            read_all("Signature", content, |input| self.read_text(input, "Signature"))?;
        }
        ANNOTATIONS.iter().try_for_each(|name| self.single(attributes, name, owner).map(drop))
    }

    fn common_attributes(&self, attributes: Attributes<'f>, owner: &str) -> Result<()> {
        for (name, content) in attributes.iter(self.pool).filter(|it| matches!(it.0, "Synthetic" | "Deprecated")) {
            read_all(name, content, |_| Ok(()))?;
        }
        self.signature_and_annotations(attributes, owner)
    }

    pub(super) fn field_attributes(&self, field: &Member<'f>, descriptor: &str) -> Result<()> {
        if field.access.is_static()
            && let Some(index) = self.read_single(field.attributes, "ConstantValue", Reader::u16)?
        {
            let fits = match self.pool.get(index) {
                Constant::Int(_) => Type::of(descriptor).is_some_and(|ty| ty <= Type::Int),
                Constant::Long(_) => descriptor == "J",
                Constant::Float(_) => descriptor == "F",
                Constant::Double(_) => descriptor == "D",
                Constant::String { .. } => descriptor == "Ljava/lang/String;",
                _ => index == 0,
            };
            require!(fits, "Inconsistent constant value type");
        }
        self.common_attributes(field.attributes, " for field")
    }

    pub(super) fn method_attributes(&self, method: &Member<'f>, argument_slots: usize) -> Result<()> {
        let attributes = method.attributes;
        let needs_code = !method.access.is_native() && !method.access.is_abstract();
        match self.single(attributes, "Code", "")? {
            Some(code) => {
                require!(needs_code, "Code attribute in native or abstract methods");
                self.code(code, argument_slots)?;
            }
            None => require!(!needs_code, "Absent Code attribute in method that is not native or abstract"),
        }
        for (name, content) in attributes.iter(self.pool).filter(|it| it.0 == "Exceptions") {
            for index in read_all(name, content, |input| input.list(Reader::u16))? {
                require!(self.pool.class_name(index).is_ok(), "Exception name has bad type at constant pool {index}");
            }
        }
        self.read_single(attributes, "MethodParameters", |input| {
            input.u8().and_then(|count| input.bytes(4 * usize::from(count)))
        })?;
        METHOD_ANNOTATIONS.iter().try_for_each(|name| self.single(attributes, name, " for method").map(drop))?;
        self.common_attributes(attributes, " for method")
    }

    pub(super) fn class_attributes(&self) -> Result<()> {
        let attributes = self.file.attributes;
        self.common_attributes(attributes, "")?;
        self.read_single(attributes, "SourceFile", |input| self.read_text(input, "SourceFile"))?;
        self.single(attributes, "SourceDebugExtension", "")?;
        self.inner_classes()?;
        self.enclosing_method()?;
        self.bootstrap_methods()?;
        self.nest()?;
        self.read_single(attributes, "Record", |input| input.list(|input| self.record_component(input)))?;
        let permitted = self.class_list("PermittedSubclasses", "Permitted subclass class_info_index")?;
        if permitted.is_some() && self.file.access.is_final() {
            return FormatError::around("PermittedSubclasses attribute in final class file", "");
        }
        Ok(())
    }

    fn class_list(&self, name: &str, role: &str) -> Result<Option<Vec<()>>> {
        self.read_single(self.file.attributes, name, |input| input.list(|input| self.class_index(input.u16()?, role)))
    }

    fn enclosing_method(&self) -> Result<()> {
        let read = |input: &mut Reader| Ok((input.u16()?, input.u16()?));
        let Some((class, method)) = self.read_single(self.file.attributes, "EnclosingMethod", read)? else {
            return Ok(());
        };
        require!(class != 0, "Invalid class index in EnclosingMethod attribute");
        require!(
            self.pool.class_name(class).is_ok(),
            "Invalid or out-of-bounds class index in EnclosingMethod attribute"
        );
        let is_legal = method == 0 || matches!(self.pool.get(method), Constant::NameAndType { .. });
        require!(is_legal, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        Ok(())
    }

    fn nest(&self) -> Result<()> {
        let attributes = self.file.attributes;
        let (host, members) = (self.single(attributes, "NestHost", "")?, self.single(attributes, "NestMembers", "")?);
        if host.is_some() && members.is_some() {
            let names = attributes.iter(self.pool).map(|it| it.0);
            let in_order: Vec<_> = names.filter(|&name| name == "NestHost" || name == "NestMembers").collect();
            return FormatError::malformed(format!("Conflicting {} attributes", in_order.join(" and ")));
        }
        self.read_single(attributes, "NestHost", |input| self.class_index(input.u16()?, "Nest-host class_info_index"))?;
        self.class_list("NestMembers", "Nest member class_info_index").map(drop)
    }

    fn record_component(&self, input: &mut Reader<'f>) -> Result<()> {
        let component = Member::parse_after_access(Default::default(), input, self.pool)?;
        for (index, part) in [(component.name, "name"), (component.descriptor, "descriptor")] {
            require!(
                self.pool.utf8(index).is_ok(),
                "Invalid constant pool index {index} for {part} in Record attribute"
            );
        }
        let (name, descriptor) = self.name_and_descriptor(&component)?;
        self.field_name(name)?;
        self.field_descriptor(name, descriptor)?;
        self.signature_and_annotations(component.attributes, " for Record component")
    }

    fn inner_classes(&self) -> Result<()> {
        let Some(content) = self.single(self.file.attributes, "InnerClasses", "")? else { return Ok(()) };
        let entries = self.file.inner_classes()?;
        for entry in &entries {
            self.class_index(entry.inner, "inner_class_info_index")?;
            if entry.outer != 0 {
                self.class_index(entry.outer, "outer_class_info_index")?;
                require!(!self.pool.class_name(entry.outer)?.starts_with('['), "Outer class is an array class");
            }
            let name = entry.simple_name;
            require!(name == 0 || self.pool.utf8(name).is_ok(), "inner_name_index {name} has bad constant type");
            require!(entry.inner != entry.outer, "Class is both outer and inner class");
            self.class_flags(entry.access)?;
        }
        if self.version >= JAVA_5 {
            let rows = entries.iter().map(|it| (it.inner, it.outer, it.simple_name, it.access.0));
            require!(first_repeat(rows).is_none(), "Duplicate entry in InnerClasses attribute");
            require!(content.len() == 2 + 8 * entries.len(), "Wrong InnerClasses attribute length");
        }
        Ok(())
    }

    fn bootstrap_methods(&self) -> Result<()> {
        use Constant::*;
        let argument = |input: &mut Reader| {
            let index = input.u16()?;
            let is_loadable = matches!(
                self.pool.get(index),
                Int(_)
                    | Float(_)
                    | Long(_)
                    | Double(_)
                    | Class { .. }
                    | String { .. }
                    | MethodHandle { .. }
                    | MethodType { .. }
                    | Dynamic { .. }
            );
            require!(is_loadable, "argument_index {index} has bad constant type");
            Ok(())
        };
        let method = |input: &mut Reader| {
            let index = input.u16()?;
            require!(
                matches!(self.pool.get(index), MethodHandle { .. }),
                "bootstrap_method_index {index} has bad constant type"
            );
            input.list(argument).map(drop)
        };
        let methods = self.read_single(self.file.attributes, "BootstrapMethods", |input| input.list(method))?;
        for entry in self.pool.entries() {
            if let Dynamic { bootstrap, .. } | InvokeDynamic { bootstrap, .. } = entry {
                let Some(methods) = &methods else {
                    return FormatError::malformed("Missing BootstrapMethods attribute");
                };
                require!(usize::from(bootstrap) < methods.len(), "Short length on BootstrapMethods");
            }
        }
        Ok(())
    }
}
