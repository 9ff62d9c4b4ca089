//! The attributes of classes, fields, methods and record components. Unknown ones are ignored, and so are known
//! ones in a file older than they are.

use super::{Checker, first_repeat, require};
use crate::version::{JAVA_5, JAVA_7, JAVA_11, JAVA_16, JAVA_17};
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
    let mut input = Reader::new(content);
    match read(&mut input) {
        Ok(value) if input.remaining() == 0 => Ok(value),
        Ok(_) | Err(FormatError::Truncated) => {
            FormatError::malformed(format!("Wrong {name} attribute length {}", content.len()))
        }
        Err(error) => Err(error),
    }
}

impl<'f> Checker<'f> {
    /// The content of an attribute that may appear once, and that exists from `version` on.
    pub(super) fn single(&self, attributes: Attributes<'f>, name: &str, version: u16) -> Result<Option<&'f [u8]>> {
        let mut found = attributes.iter(self.pool).filter(|it| it.0 == name && self.version >= version).map(|it| it.1);
        let first = found.next();
        require!(found.next().is_none(), "Multiple '{name}' attributes");
        Ok(first)
    }

    fn read_single<T>(
        &self,
        attributes: Attributes<'f>,
        name: &str,
        version: u16,
        read: impl FnOnce(&mut Reader<'f>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.single(attributes, name, version)?.map(|content| read_all(name, content, read)).transpose()
    }

    fn read_class(&self, input: &mut Reader) -> Result<()> {
        self.pool.class_name(input.u16()?).map(drop)
    }

    fn read_text(&self, input: &mut Reader) -> Result<()> {
        self.pool.utf8(input.u16()?).map(drop)
    }

    /// Annotations are parsed, and refused, only by reflection.
    fn signature_and_annotations(&self, attributes: Attributes<'f>) -> Result<()> {
        self.read_single(attributes, "Signature", JAVA_5, |input| self.read_text(input))?;
        ANNOTATIONS.iter().try_for_each(|name| self.single(attributes, name, JAVA_5).map(drop))
    }

    fn common_attributes(&self, attributes: Attributes<'f>) -> Result<()> {
        for (name, content) in attributes.iter(self.pool).filter(|it| matches!(it.0, "Synthetic" | "Deprecated")) {
            read_all(name, content, |_| Ok(()))?;
        }
        self.signature_and_annotations(attributes)
    }

    pub(super) fn field_attributes(&self, field: &Member<'f>, descriptor: &str) -> Result<()> {
        if field.access.is_static()
            && let Some(index) = self.read_single(field.attributes, "ConstantValue", 0, Reader::u16)?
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
        self.common_attributes(field.attributes)
    }

    pub(super) fn method_attributes(&self, method: &Member<'f>, argument_slots: usize) -> Result<()> {
        let attributes = method.attributes;
        let needs_code = !method.access.is_native() && !method.access.is_abstract();
        match self.single(attributes, "Code", 0)? {
            Some(code) => {
                require!(needs_code, "Code attribute in native or abstract methods");
                self.code(code, argument_slots)?;
            }
            None => require!(!needs_code, "Absent Code attribute in method that is not native or abstract"),
        }
        for (name, content) in attributes.iter(self.pool).filter(|it| it.0 == "Exceptions") {
            read_all(name, content, |input| input.list(|input| self.read_class(input)))?;
        }
        self.read_single(attributes, "MethodParameters", 0, |input| {
            input.u8().and_then(|count| input.bytes(4 * usize::from(count)))
        })?;
        METHOD_ANNOTATIONS.iter().try_for_each(|name| self.single(attributes, name, JAVA_5).map(drop))?;
        self.common_attributes(attributes)
    }

    pub(super) fn class_attributes(&self) -> Result<()> {
        let attributes = self.file.attributes;
        let classes = |input: &mut Reader| input.list(|input| self.read_class(input));
        self.common_attributes(attributes)?;
        self.read_single(attributes, "SourceFile", 0, |input| self.read_text(input))?;
        self.single(attributes, "SourceDebugExtension", 0)?;
        self.inner_classes()?;
        self.read_single(attributes, "EnclosingMethod", JAVA_5, |input| {
            let method = self.read_class(input).and(input.u16())?;
            let is_legal = method == 0 || matches!(self.pool.get(method), Constant::NameAndType { .. });
            require!(is_legal, "Invalid or out-of-range method index in EnclosingMethod attribute");
            Ok(())
        })?;
        self.bootstrap_methods()?;
        let host = self.read_single(attributes, "NestHost", JAVA_11, |input| self.read_class(input))?;
        let members = self.read_single(attributes, "NestMembers", JAVA_11, classes)?;
        require!(host.is_none() || members.is_none(), "Conflicting NestHost and NestMembers attributes");
        self.read_single(attributes, "Record", JAVA_16, |input| input.list(|input| self.record_component(input)))?;
        let permitted = self.read_single(attributes, "PermittedSubclasses", JAVA_17, classes)?;
        require!(permitted.is_none() || !self.file.access.is_final(), "PermittedSubclasses attribute in final class");
        Ok(())
    }

    fn record_component(&self, input: &mut Reader<'f>) -> Result<()> {
        let component = Member::parse_after_access(Default::default(), input, self.pool)?;
        let (name, descriptor) = self.name_and_descriptor(&component)?;
        self.field_name(name)?;
        self.field_descriptor(name, descriptor)?;
        self.signature_and_annotations(component.attributes)
    }

    fn inner_classes(&self) -> Result<()> {
        let Some(content) = self.single(self.file.attributes, "InnerClasses", 0)? else { return Ok(()) };
        let entries = self.file.inner_classes()?;
        for entry in &entries {
            self.pool.class_name(entry.inner)?;
            if entry.outer != 0 {
                self.instance_class(entry.outer, "outer class")?;
            }
            if entry.simple_name != 0 {
                self.pool.utf8(entry.simple_name)?;
            }
            require!(entry.inner != entry.outer, "Class is both outer and inner class");
            self.class_flags(entry.access)?;
        }
        if self.version >= JAVA_5 {
            const RECOGNIZED_FLAGS: u16 = 0x763F;
            let rows = entries.iter().map(|it| (it.inner, it.outer, it.simple_name, it.access.0 & RECOGNIZED_FLAGS));
            require!(first_repeat(rows).is_none(), "Duplicate entry in InnerClasses attribute");
            require!(content.len() == 2 + 8 * entries.len(), "Wrong InnerClasses attribute length {}", content.len());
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
        let methods = self.read_single(self.file.attributes, "BootstrapMethods", JAVA_7, |input| input.list(method))?;
        let count = methods.map_or(0, |methods| methods.len());
        for entry in self.pool.entries() {
            if let Dynamic { bootstrap, .. } | InvokeDynamic { bootstrap, .. } = *entry {
                require!(usize::from(bootstrap) < count, "Missing or short BootstrapMethods attribute");
            }
        }
        Ok(())
    }
}
