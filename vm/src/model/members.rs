//! Makes a new class's fields and methods. The class itself does not exist yet, so `holder` is never followed.

use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::{
    Access, Attributes, ClassFile, Code, FormatError, Kind, Member, Result, Signature, Type, descriptor,
};
use lanner_flags::Command;
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::class::{ClassRef, MetadataLink};
use super::field::Field;
use super::intrinsics::Intrinsic;
use super::known::{amend_method, event_clock_fields, injected_fields};
use super::method::{Dispatch, Hints, INTERPRETER_ENTRY, Method};
use super::placement::place_fields;
use super::revision::RevisionRef;
use crate::base::{HEADER_SIZE, Kept, flags};

#[derive(Clone, Copy, Default)]
pub struct Trust {
    pub is_boot: bool,
    pub gives_hints: bool,
    pub is_hidden: bool,
}

pub struct FieldLayout {
    pub fields: &'static [Field],
    pub fields_end: u32,
    pub reference_offsets: Kept<u32>,
    pub metadata_link: Option<MetadataLink>,
}

pub fn lay_out_fields(
    holder: ClassRef,
    class_name: &str,
    file: &'static ClassFile,
    superclass: Option<ClassRef>,
    trust: Trust,
) -> Result<FieldLayout> {
    let field = |name, descriptor: &'static str, access, attributes: Attributes<'static>, is_injected| {
        let Some(ty) = Type::of(descriptor).filter(|_| descriptor::is_field_descriptor(descriptor)) else {
            return FormatError::malformed(format!("Field \"{name}\" has illegal signature \"{descriptor}\""));
        };
        let is_stable = trust.gives_hints
            && attributes.annotations(&file.pool).any(|it| it == "Ljdk/internal/vm/annotation/Stable;");
        let is_exposed = false.into();
        Ok(Field { holder, name, descriptor, access, ty, offset: 0, is_stable, is_injected, is_exposed, attributes })
    };
    let declared = file
        .fields
        .iter()
        .map(|it| field(file.pool.utf8(it.name)?, file.pool.utf8(it.descriptor)?, it.access, it.attributes, false));
    let injected = if trust.is_boot { injected_fields(class_name) } else { &[] };
    let is_declared = |name| file.fields.iter().any(|it| file.pool.utf8(it.name) == Ok(name));
    let arena = holder.arena();
    let added = |name, descriptor, access, is_injected| {
        field(arena.text(name), arena.text(descriptor), Access(access), Attributes::default(), is_injected)
    };
    let injected = injected.iter().filter(|&&(name, _)| !is_declared(name));
    let injected = injected.map(|&(name, descriptor)| added(name, descriptor, Access::PRIVATE, true));
    // Also transient and synthetic.
    let clock_access = Access::PROTECTED | 0x1080;
    let clock = event_clock_fields(class_name, superclass).iter().map(|name| added(name, "J", clock_access, false));
    let mut fields = declared.chain(injected).chain(clock).collect::<Result<Vec<_>>>()?;

    let (statics, unplaced): (Vec<_>, Vec<_>) = fields.iter_mut().partition(|field| field.access.is_static());
    for field in statics {
        field.offset = if field.ty == Type::Ref { arena.new_static_root() } else { arena.bytes(8) as u32 };
    }
    let start = superclass.map_or(HEADER_SIZE as u32, |superclass| superclass.fields_end);
    let end = place_fields(unplaced, start, file, trust.gives_hints);

    let is_referent = |field: &Field| class_name == "java/lang/ref/Reference" && field.name == "referent";
    let references =
        fields.iter().filter(|field| field.ty == Type::Ref && !field.access.is_static() && !is_referent(field));
    let inherited = superclass.iter().flat_map(|superclass| superclass.reference_offsets.iter().copied());
    let reference_offsets: SmallVec<[u32; 32]> = inherited.chain(references.map(|field| field.offset)).collect();
    let own_link = fields.iter().find_map(|field| match (class_name, field.name) {
        _ if field.is_injected && field.ty == Type::Int => Some(MetadataLink::Address(field.offset)),
        (_, "vmFiber") if field.is_injected => Some(MetadataLink::Fiber(field.offset)),
        ("java/lang/Throwable", "backtrace") => Some(MetadataLink::Backtrace(field.offset)),
        _ => None,
    });
    Ok(FieldLayout {
        metadata_link: own_link.or(superclass.and_then(|superclass| superclass.metadata_link)),
        fields: arena.slice(fields.into_iter()),
        fields_end: end,
        reference_offsets: arena.list(&reference_offsets),
    })
}

impl Method {
    /// One with no code, and no place in a dispatch table yet.
    pub(super) fn new(
        revision: RevisionRef,
        name: &'static str,
        descriptor: &'static str,
        access: Access,
    ) -> Result<Method> {
        let Some(signature) = Signature::parse(descriptor) else {
            return FormatError::malformed(format!("Method \"{name}\" has illegal signature \"{descriptor}\""));
        };
        let arguments: SmallVec<[Kind; 16]> = (!access.is_static())
            .then_some(Kind::Ref)
            .into_iter()
            .chain(signature.parameters().map(Type::kind))
            .collect();
        let Ok(argument_slots) = u8::try_from(arguments.iter().map(|kind| kind.slots()).sum::<usize>()) else {
            return FormatError::malformed("Too many arguments in method signature");
        };
        Ok(Method {
            entry: INTERPRETER_ENTRY.load(Relaxed).into(),
            holder: revision.class,
            revision,
            original: None,
            successor: None.into(),
            is_missing: false.into(),
            dispatch: Dispatch::Direct,
            access,
            argument_slots,
            result: signature.result(),
            hints: Hints::default(),
            intrinsic: None,
            counters: Default::default(),
            name,
            descriptor,
            arguments: revision.arena().list(&arguments),
            attributes: Attributes::default(),
            bytecode_size: 0,
            name_string: 0.into(),
            body: OnceCell::new(),
            stored_body: None,
            native: Default::default(),
            failure: None,
        })
    }
}

pub fn read_methods(revision: RevisionRef, class_name: &str, trust: Trust) -> Result<Vec<Method>> {
    let file = revision.file;
    let read = |member: &Member<'static>| {
        let (pool, attributes) = (&file.pool, member.attributes);
        let name = pool.utf8(member.name)?;
        // An initializer's flags count for nothing.
        let access = if name == "<clinit>" { Access(Access::STATIC) } else { member.access };
        let mut method = Method { attributes, ..Method::new(revision, name, pool.utf8(member.descriptor)?, access)? };
        match (attributes.find(pool, "Code"), access.is_native() || access.is_abstract()) {
            (Some(code), false) => method.bytecode_size = Code::parse(code, pool)?.bytecode.len() as u32,
            (Some(_), true) => return FormatError::malformed("Code attribute in native or abstract methods"),
            (None, false) => {
                return FormatError::malformed("Absent Code attribute in method that is not native or abstract");
            }
            (None, true) => {}
        }
        method.hints.hidden = trust.is_hidden;
        for annotation in attributes.annotations(pool).take_while(|_| trust.gives_hints) {
            match annotation {
                "Ljdk/internal/vm/annotation/ForceInline;" => method.hints.force_inline = true,
                "Ljdk/internal/vm/annotation/DontInline;" => method.hints.dont_inline = true,
                "Ljdk/internal/vm/annotation/Hidden;" => method.hints.hidden = true,
                "Ljdk/internal/vm/annotation/ReservedStackAccess;" => method.hints.reserves_stack = true,
                "Ljdk/internal/vm/annotation/ChangesCurrentThread;" => method.hints.changes_current_thread = true,
                "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;" => method.hints.accesses_scope = true,
                "Ljdk/internal/reflect/CallerSensitive;" => method.hints.caller_sensitive = true,
                "Ljava/lang/invoke/LambdaForm$Compiled;" => method.hints.lambda_form = true,
                _ => {}
            }
        }
        if trust.is_boot {
            method.intrinsic = Intrinsic::recognize(class_name, name, method.descriptor, method.signature());
            amend_method(class_name, &mut method);
        }
        if is_blackhole(class_name, &method) {
            method.intrinsic = Some(Intrinsic::Blackhole);
        }
        Ok(method)
    };
    file.methods.iter().map(read).collect()
}

/// Only a call that does nothing can be left out.
fn is_blackhole(class_name: &str, method: &Method) -> bool {
    let is_empty = method.bytecode_size == 1 && method.result.is_none() && !method.access.is_synchronized();
    is_empty
        && method.access.is_static()
        && flags().tiering.compile_commands.applies(Command::Blackhole, class_name, method.name, method.descriptor)
}
