//! The class snapshot: classes that an earlier run has parsed, checked and laid out. `docs/class-snapshot.md` gives the
//! design, and `model/stored` the form of a class in the file.

mod companion;
mod home;
pub mod inflation;
mod plan;
pub mod proof;
mod recipe;
mod report;
mod save;

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::ClassFile;
use lanner_host::limits;
use once_cell::sync::OnceCell;

use self::home::{Home, Scope};
use self::recipe::{Recipe, Setting};
use self::report::{Outcome, count};
pub use self::report::{Report, report};
pub use self::save::save_at_exit;
use crate::base::{flags, has_jit_cache, is_output_stable};
use crate::model::stored::{Shelf, Unit};
use crate::model::{ClassRef, LoaderRef, Origin};
use crate::runtime::classes::define::DEFINED_CLASSES;
use crate::runtime::classes::unload;
use crate::runtime::classes::verify::FormatCheck;

struct State {
    /// Where this run would save one, or why it would not.
    home: Result<Home, String>,
    /// The one in use, or why there is none.
    shelf: Result<(Shelf, Scope), String>,
    /// Why the program's own is not used, if the library's is in its place.
    passed_over: Option<String>,
}

static STATE: OnceCell<State> = OnceCell::new();
static CLASSES_OF_START: AtomicUsize = AtomicUsize::new(0);

/// Before the first class is defined, and once the stubs exist.
pub fn open() {
    let state = STATE.get_or_init(|| {
        let objection = match () {
            () if !flags().jit_cache.use_class_snapshot => Some("it is turned off"),
            // The ids of interfaces show in compiled code, and a snapshot numbers them in its own order.
            () if is_output_stable() => Some("StableJitOutput turns it off"),
            // All of a snapshot would count against the limit, and not only the classes that are used.
            () if limits::writable_memory() != usize::MAX => Some("ulimit -d turns it off"),
            () => None,
        };
        if let Some(reason) = objection {
            return State { home: Err(reason.into()), shelf: Err(reason.into()), passed_over: None };
        }
        let open = |home: &Result<Home, String>| home.as_ref().map_err(String::clone).and_then(Home::open);
        let home = Home::of_program().map_or_else(Home::of_library, Ok);
        match open(&home) {
            Err(reason)
                if has_jit_cache()
                    && let shelf @ Ok(_) = open(&Home::of_library()) =>
            {
                State { home, shelf, passed_over: Some(reason) }
            }
            shelf => State { home, shelf, passed_over: None },
        }
    });
    if let Ok((shelf, Scope::Program)) = &state.shelf {
        unload::expect_growth(shelf.metadata_size());
    }
    companion::start(state);
}

/// The class library has started. Every run will want the classes that there are now.
pub fn note_started() {
    CLASSES_OF_START.store(DEFINED_CLASSES.load(Relaxed), Relaxed);
}

/// Whether this run may save the program's own classes.
pub fn is_for_program() -> bool {
    STATE.get().is_some_and(|state| state.home.as_ref().is_ok_and(|home| home.scope == Scope::Program))
}

fn shelf() -> Option<&'static Shelf> {
    STATE.get()?.shelf.as_ref().ok().map(|(shelf, _)| shelf)
}

/// The bytes that the JDK's image has for a class of the boot loader, if the snapshot has them too.
pub fn bytes_from_image(module: &str, name: &str) -> Option<&'static [u8]> {
    let is_wanted = |unit: &Unit| {
        let file = unit.file();
        file.pool.class_name(file.this_class) == Ok(name)
            && Recipe::of(*unit).is_some_and(|it| it.module == Some(module))
    };
    shelf()?.units_with(recipe::key_of(name.as_bytes())).find(is_wanted).map(Unit::bytes)
}

/// A class file that the snapshot has, byte for byte.
pub struct Familiar {
    unit: Unit,
    recipe: Recipe<'static>,
    key: u32,
}

impl Familiar {
    /// Borrowed bytes are the JDK's, which are filed by name.
    #[expect(clippy::ptr_arg, reason = "it matters whether they are borrowed")]
    pub fn find(bytes: &Cow<[u8]>) -> Option<Familiar> {
        let shelf = shelf()?;
        let found = match bytes {
            Cow::Borrowed(bytes) => shelf.unit_holding(bytes).map(|unit| (unit, 0)),
            Cow::Owned(bytes) => {
                let key = recipe::key_of(bytes);
                shelf.units_with(key).find(|unit| unit.bytes() == bytes).map(|unit| (unit, key))
            }
        };
        let found = found.and_then(|(unit, key)| Some(Familiar { unit, recipe: Recipe::of(unit)?, key }));
        if found.is_none() {
            count(Outcome::Unknown);
        }
        found
    }

    pub fn index(&self) -> u32 {
        self.unit.index
    }

    pub fn bytes(&self) -> &'static [u8] {
        self.unit.bytes()
    }

    pub fn file(&self) -> &'static ClassFile<'static> {
        self.unit.file()
    }

    pub fn has_passed_check_of(&self, loader: LoaderRef) -> bool {
        self.recipe.setting.format_check == FormatCheck::of(loader)
    }

    /// What `derive_class` would give, with the index of its unit, if a unit was derived in just that way.
    pub fn take(&self, parents: &[ClassRef], origin: Origin) -> Option<(ClassRef, u32)> {
        let setting = Setting::new(origin.loader, parents.first().copied(), origin.hidden_name, origin.gives_hints);
        let unit_of = |parent: &ClassRef| parent.provenance.get().filter(|it| it.is_taken)?.unit;
        let take = |unit: Unit, recipe: &Recipe| {
            let is_alike = Some(recipe.setting) == setting
                && origin.stands_in_for.is_none()
                && recipe.parents.iter().copied().map(Some).eq(parents.iter().map(unit_of));
            is_alike.then(|| unit.take(parents, origin))?.map(|class| (class, unit.index))
        };
        let taken = take(self.unit, &self.recipe).or_else(|| {
            let is_twin = |unit: &Unit| unit.index != self.unit.index && unit.bytes() == self.bytes();
            shelf()?.units_with(self.key).filter(is_twin).find_map(|unit| take(unit, &Recipe::of(unit)?))
        });
        count(if taken.is_some() { Outcome::Taken } else { Outcome::DerivedOtherwise });
        taken
    }
}

/// What verifying the class's file has relied on in an earlier run.
pub fn proof_for(class: ClassRef) -> Option<&'static [u8]> {
    recipe_for(class)?.proof
}

/// That of the unit which has the class's bytes.
fn recipe_for(class: ClassRef) -> Option<Recipe<'static>> {
    Recipe::of(shelf()?.unit(class.provenance.get()?.unit?)?)
}
