//! The type rules of instance-field access and of calls, with object initialization and protected access.

use lanner_bytecode::{Instruction, Invoke, Kind};
use lanner_classfile::{MemberRef, Signature, version};

use crate::method::MethodChecker;
use crate::types::{OBJECT, Reference, Slot};
use crate::{Checked, refuse, require};

// The decoder gives signature-polymorphic calls kinds of their own, so the rules go by opcode.
const INVOKE_VIRTUAL: u8 = 182;
const INVOKE_SPECIAL: u8 = 183;
const INVOKE_STATIC: u8 = 184;
const INVOKE_INTERFACE: u8 = 185;
const INVOKE_DYNAMIC: u8 = 186;

impl<'a> MethodChecker<'a, '_> {
    pub fn get_field(&mut self, index: u16) -> Checked<Slot<'a>> {
        let field = self.pool.field(index)?;
        self.pop_field_owner(&field)?;
        Ok(Slot::described(field.descriptor))
    }

    pub fn put_field(&mut self, index: u16) -> Checked {
        let field = self.pool.field(index)?;
        self.pop_as(Slot::described(field.descriptor))?;
        // A constructor may set its own class's fields before it calls another.
        if self.frame.stack.last() == Some(&Slot::UninitializedThis) && self.declares(&field) {
            return self.frame.pop(Kind::Ref).map(drop);
        }
        self.pop_field_owner(&field)
    }

    fn declares(&self, field: &MemberRef) -> bool {
        let mut declared = self.file.fields.iter().map(|it| (self.pool.utf8(it.name), self.pool.utf8(it.descriptor)));
        self.class_at(field.class_index) == Ok(self.this_class)
            && declared.any(|it| it == (Ok(field.name), Ok(field.descriptor)))
    }

    fn pop_field_owner(&mut self, field: &MemberRef) -> Checked {
        let class = self.class_at(field.class_index)?;
        require(!class.is_array(), "Expecting reference to class")?;
        let owner = self.pop_as(Slot::Reference(class))?;
        self.check_protected(field, owner)
    }

    /// A protected member of another package may be used only through this class or a subclass (JVMS 4.10.1.8).
    fn check_protected(&mut self, member: &MemberRef, owner: Slot) -> Checked {
        let Slot::Reference(owner) = owner else { return Ok(()) };
        if owner == self.this_class || !self.classes.is_protected_elsewhere(member)? {
            return Ok(());
        }
        let is_array_clone = owner.is_array() && member.name == "clone" && Reference::named(member.class) == OBJECT;
        let is_allowed = is_array_clone || (owner != OBJECT && self.this_class.accepts(owner, self.classes)?);
        match member.name {
            _ if is_allowed => Ok(()),
            "<init>" => refuse("Bad access to protected <init> method"),
            _ => refuse(&format!("Bad access to protected data in {}", self.mnemonic())),
        }
    }

    pub fn invoke(&mut self, invoke: Invoke) -> Checked<Option<Slot<'a>>> {
        let encoding = self.encoding();
        let opcode = encoding[0];
        let (name, descriptor) = self.pool.name_and_type(invoke.index)?;
        let Some(signature) = Signature::parse(descriptor) else { return refuse("Bad method signature") };
        let is_constructor = opcode == INVOKE_SPECIAL && name == "<init>";
        require(is_constructor || !name.starts_with('<'), "Illegal call to internal method")?;
        match opcode {
            INVOKE_INTERFACE => {
                require(
                    u16::from(encoding[3]) == invoke.argument_slots,
                    "Inconsistent args count operand in invokeinterface",
                )?;
                require(encoding[4] == 0, "Fourth operand byte of invokeinterface must be zero")?;
            }
            INVOKE_DYNAMIC => {
                require(encoding[3..5] == [0, 0], "Third and fourth operand bytes of invokedynamic must be zero")?;
            }
            _ => {}
        }
        let parameters: Vec<_> = signature.parameter_descriptors().map(Slot::described).collect();
        parameters.into_iter().rev().try_for_each(|parameter| self.pop_as(parameter).map(drop))?;
        if opcode != INVOKE_DYNAMIC {
            self.pop_receiver(opcode, &self.pool.method(invoke.index)?)?;
        }
        Ok(signature.result().map(|_| Slot::described(signature.result_descriptor())))
    }

    fn pop_receiver(&mut self, opcode: u8, method: &MemberRef) -> Checked {
        let fits_opcode = match opcode {
            INVOKE_VIRTUAL => !method.is_interface,
            INVOKE_INTERFACE => method.is_interface,
            _ => !method.is_interface || self.file.major_version >= version::JAVA_8,
        };
        require(fits_opcode, "Illegal type at constant pool entry")?;
        let class = self.class_at(method.class_index)?;
        match opcode {
            INVOKE_STATIC => Ok(()),
            INVOKE_SPECIAL if method.name == "<init>" => self.initialize(method),
            INVOKE_SPECIAL => {
                if !self.is_self_or_superclass(class)
                    && !self.file.interfaces.iter().any(|&it| self.class_at(it) == Ok(class))
                {
                    require(
                        class.accepts(self.this_class, self.classes)?,
                        "Bad invokespecial instruction: current class isn't assignable to reference class.",
                    )?;
                    require(
                        !method.is_interface,
                        "Bad invokespecial instruction: interface method reference is in an indirect superinterface.",
                    )?;
                }
                self.pop_as(Slot::Reference(self.this_class)).map(drop)
            }
            _ => {
                let receiver = self.pop_as(Slot::Reference(class))?;
                if opcode == INVOKE_VIRTUAL { self.check_protected(method, receiver) } else { Ok(()) }
            }
        }
    }

    /// Only the direct superclass counts.
    fn is_self_or_superclass(&self, class: Reference) -> bool {
        class == self.this_class || self.class_at(self.file.super_class) == Ok(class)
    }

    fn initialize(&mut self, constructor: &MemberRef) -> Checked {
        let (named, object) = (self.class_at(constructor.class_index)?, self.frame.pop(Kind::Ref)?);
        let class = match object {
            Slot::UninitializedThis => {
                require(self.is_self_or_superclass(named), "Bad <init> method call")?;
                self.this_class
            }
            Slot::Uninitialized(bci) => {
                let made_by = self.code.bcis.binary_search(&bci).map(|pc| self.code.instructions[pc]);
                let Ok(Instruction::New(index)) = made_by else { return refuse("Expecting new instruction") };
                let class = self.class_at(index)?;
                require(class == named, "Call to wrong <init> method")?;
                self.check_protected(constructor, Slot::Reference(class))?;
                class
            }
            _ => return refuse("Bad operand type when invoking <init>"),
        };
        // The call can throw both before and after the object is initialized, and a handler must allow for each.
        let was_uninitialized = self.frame.this_is_uninitialized;
        self.frame.initialize(object, Slot::Reference(class));
        let is_uninitialized = std::mem::replace(&mut self.frame.this_is_uninitialized, was_uninitialized);
        self.check_handlers(true)?;
        self.frame.this_is_uninitialized = is_uninitialized;
        Ok(())
    }
}
