//! The classes that have no class file: primitives and arrays (JVMS 5.3.3).

use lanner_classfile::{Access, Type};
use once_cell::sync::OnceCell;

use super::define::{create_mirror, reserve};
use super::supertypes::Supertypes;
use super::{Class, ClassRef, Loader, Shape, unload};
use crate::Result;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::jit::saved;
use crate::memory::Arena;
use crate::thread::Thread;

/// By `Type`, with `void` in the place of `Ref`.
static PRIMITIVES: OnceCell<[ClassRef; 9]> = OnceCell::new();

/// `None` is `void`.
#[inline]
pub fn primitive(ty: Option<Type>) -> ClassRef {
    PRIMITIVES.get().expect("the primitives are made at start")[ty.unwrap_or(Type::Ref) as usize]
}

#[inline]
pub fn primitive_array(element: Type) -> ClassRef {
    *primitive(Some(element)).array_class.get().expect("the primitives' arrays are made at start")
}

pub(super) fn primitives() -> impl Iterator<Item = ClassRef> {
    PRIMITIVES.get().into_iter().flatten().copied()
}

pub fn create_primitives(thread: &Thread) -> Result<()> {
    let create = |index: usize| {
        let (ty, this) = (Type::PRIMITIVES.get(index).copied(), reserve(Arena::permanent(), 0));
        let access = Access(Access::PUBLIC | Access::FINAL | Access::ABSTRACT);
        let supertypes = Supertypes::new(this, true, &[], |_, _| None);
        // SAFETY: it was just reserved.
        unsafe {
            Class::blank(this, ty.map_or("void", Type::name), Loader::boot(), access, Shape::Primitive(ty), supertypes)
                .place(this, &[])
        }
    };
    for &class in PRIMITIVES.get_or_init(|| std::array::from_fn(create)) {
        saved::register_derived(class);
        create_mirror(thread, class, None, None)?;
        class.value_type().map(|_| class.array_class(thread)).transpose()?;
    }
    Ok(())
}

impl Class {
    pub(crate) fn array_class(&self, thread: &Thread) -> Result<ClassRef> {
        if let Some(&array) = self.array_class.get() {
            return Ok(array);
        }
        // The arrays of all its supertypes come first.
        thread.check_stack()?;
        if !self.loader.is_builtin() {
            unload::make_room(thread)?;
        }
        let known = known();
        let element =
            self.value_type().ok_or_else(|| thread.throw(Exception::IllegalArgument, "void has no arrays"))?;
        let parents = self.parents_of_array(thread)?;
        let can_be_primary = self.display_offset().is_some();
        let this = reserve(self.this().arena(), known.object.vtable.len());
        let visibility = self.bottom().access.0 & Access::PUBLIC;
        let supertypes = Supertypes::new(this, can_be_primary, &parents, |_, _| None);
        let name = this.arena().keep::<str>(format!("[{}", self.descriptor()));
        let class = Class {
            element_class: (element == Type::Ref).then(|| self.this()),
            component: Some(self.this()),
            superclass: Some(known.object),
            interfaces: [known.cloneable, known.serializable].into(),
            ..Class::blank(
                this,
                name,
                self.loader,
                Access(visibility | Access::FINAL | Access::ABSTRACT),
                Shape::Array(element),
                supertypes,
            )
        };
        // SAFETY: it was just reserved, for this vtable.
        create_mirror(thread, unsafe { class.place(this, known.object.vtable) }, None, None)?;
        Ok(*self.array_class.get_or_init(|| {
            saved::register_derived(this);
            this
        }))
    }

    /// The direct supertypes of an array of this class: arrays are covariant.
    fn parents_of_array(&self, thread: &Thread) -> Result<Vec<ClassRef>> {
        let own_parents = match self.component {
            Some(component) => component.parents_of_array(thread)?,
            None => self.superclass.iter().chain(&self.interfaces).copied().collect(),
        };
        match own_parents[..] {
            [] => Ok(vec![known().object, known().cloneable, known().serializable]),
            _ => own_parents.iter().map(|parent| parent.array_class(thread)).collect(),
        }
    }
}
